"""From the arguments of the learning calls to their messages."""

from collections.abc import Iterable, Mapping, Sequence, Set
from numbers import Integral, Real
from typing import Any

from beliefd.encoding.arguments import (
    Names,
    choice,
    names,
    new_request_id,
    number,
    optional_count,
    refuse_unused,
    whole_number,
)
from beliefd.encoding.evidence import state_name
from beliefd.errors import InvalidQueryError
from beliefd.v1 import learning_pb2 as pb

Edges = Iterable[Sequence[str]]
"""Pairs of (parent, child)."""
States = Mapping[str, Iterable[Any]]
Bins = int | Mapping[str, int | Iterable[float]]
"""By column, a number of bins or their edges; or one number for every measurement."""
Blanks = str | Iterable[Any]
Weights = str | Iterable[float]
"""How many cases each row stands for: the name of a column, or a number for each row."""
Latent = Mapping[str, int | Iterable[Any]]
"""By hidden variable, its number of states or their names."""

WEIGHTS_COLUMN = "(weights)"
_SCORES = {"bic": pb.SCORE_BIC, "bdeu": pb.SCORE_BDEU}
STATISTICS = {"g2": pb.STATISTIC_G2, "chi2": pb.STATISTIC_CHI2}


def destination(id: str, label: str | None) -> pb.Destination:
    if not isinstance(id, str):
        raise InvalidQueryError(
            f"the new model's ID comes first, then the data; got a {type(id).__name__} as the ID"
        )
    return pb.Destination(id=id, label=label, request_id=new_request_id())


def reading(
    states: States | None,
    bins: Bins | None,
    blanks: Blanks | None,
    ignore: Names | None,
    weights: Weights | None = None,
    continuous: Names | bool | None = None,
) -> pb.Reading:
    message = pb.Reading(ignore=names(ignore), weights=weights_column(weights))
    if isinstance(continuous, bool):
        message.all_continuous = continuous
    else:
        message.continuous.extend(names(continuous))
    if blanks is not None:
        message.blanks.CopyFrom(
            pb.Blanks(
                values=map(state_name, [blanks] if isinstance(blanks, str | Real) else blanks)
            )
        )
    for column, declared in _mapping("states", states).items():
        message.states.add(variable=str(column), states=_states(column, declared))
    if isinstance(bins, Real):
        message.default_bins = whole_number("bins", bins, 2)
        return message
    for column, binning in _mapping("bins", bins).items():
        what = f"the bins of {column!r}"
        if isinstance(binning, Iterable):
            message.bins.add(column=str(column), edges=[number(what, edge) for edge in binning])
        else:
            message.bins.add(column=str(column), count=whole_number(what, binning, 2))
    return message


def weights_column(weights: Weights | None) -> str | None:
    """Numbers that come apart from the table travel as one more column of it."""
    return weights if weights is None or isinstance(weights, str) else WEIGHTS_COLUMN


def estimation(
    pseudo_count: float | None, seed: int, tolerance: float | None, max_iterations: int | None
) -> pb.Estimation:
    return pb.Estimation(
        pseudo_count=number("pseudo_count", pseudo_count),
        seed=whole_number("seed", seed, 0, 64),
        tolerance=number("tolerance", tolerance),
        max_iterations=optional_count("max_iterations", max_iterations),
    )


def edges(what: str, pairs: Edges | None) -> list[pb.Edge]:
    messages = []
    for pair in () if pairs is None else pairs:
        if isinstance(pair, str | Mapping) or not hasattr(pair, "__getitem__") or len(pair) != 2:
            raise InvalidQueryError(f"{what} holds pairs of (parent, child); got {pair!r}")
        messages.append(pb.Edge(parent=str(pair[0]), child=str(pair[1])))
    return messages


def latent(hidden: Latent | None) -> list[pb.Latent]:
    return [
        pb.Latent(variable=str(name), count=whole_number(f"the states of {name!r}", states, 1))
        if isinstance(states, Integral)
        else pb.Latent(variable=str(name), states=_states(name, states))
        for name, states in _mapping("latent", hidden).items()
    ]


def knowledge(
    required: Edges | None,
    forbidden: Edges | None,
    tiers: Iterable[Names] | None,
    max_parents: int | None,
) -> pb.Knowledge:
    if isinstance(tiers, str | Mapping | Set):
        raise InvalidQueryError(
            "tiers is a list of lists of names, causes first, as in [['Age'], ['Flu', 'Cold']]; "
            f"got a {type(tiers).__name__}"
        )
    return pb.Knowledge(
        required=edges("required", required),
        forbidden=edges("forbidden", forbidden),
        tiers=[pb.Tier(variables=names(tier)) for tier in (() if tiers is None else tiers)],
        max_parents=optional_count("max_parents", max_parents),
    )


def search(
    score: str | None, equivalent_sample_size: float | None, restarts: int | None
) -> pb.ScoreSearch:
    chosen = choice("score", score or "bic", _SCORES)
    if chosen == pb.SCORE_BIC:
        refuse_unused('score="bic"', equivalent_sample_size=equivalent_sample_size)
    return pb.ScoreSearch(
        score=chosen,
        equivalent_sample_size=number("equivalent_sample_size", equivalent_sample_size),
        restarts=optional_count("restarts", restarts),
    )


def pc(test: str | None, alpha: float | None, max_given: int | None) -> pb.PcSearch:
    return pb.PcSearch(
        statistic=choice("test", test or "g2", STATISTICS),
        alpha=number("alpha", alpha),
        max_given=optional_count("max_given", max_given),
    )


def _mapping(what: str, given: Any) -> Mapping[Any, Any]:
    if given is not None and not isinstance(given, Mapping):
        raise InvalidQueryError(f"{what} is a dict by name; got a {type(given).__name__}")
    return given or {}


def _states(name: object, states: Any) -> list[str]:
    if isinstance(states, str | set | frozenset) or not isinstance(states, Iterable):
        raise InvalidQueryError(f"the states of {name!r} must be a list; got {states!r}")
    return list(map(state_name, states))
