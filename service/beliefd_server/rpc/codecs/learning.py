"""Between the learning service's messages and the learner's own types."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from beliefd.text.formatting import earlier
from beliefd.v1 import learning_pb2 as pb
from beliefd_server.learning.dataset.dataset import Reading
from beliefd_server.learning.knowledge import Edge, Knowledge
from beliefd_server.learning.parameters.em import Stopping
from beliefd_server.learning.parameters.fitting import Fit, Fitting
from beliefd_server.learning.parameters.learner import Latent
from beliefd_server.learning.statistics.independence import Statistic
from beliefd_server.learning.structure.learner import Structure
from beliefd_server.learning.structure.pc import Pc
from beliefd_server.learning.structure.search import Search
from beliefd_server.registry import LoadedModel
from beliefd_server.rpc.codecs.messages import registration_of

_UNSEEN_LISTED = 100
_UNSEEN_LISTED_IN_ALL = 10_000


def read_reading(message: pb.Reading) -> Reading:
    return Reading(
        states={domain.variable: tuple(domain.states) for domain in message.states},
        bins={
            each.column: each.count if each.HasField("count") else tuple(each.edges)
            for each in message.bins
        },
        continuous=tuple(message.continuous),
        all_continuous=message.all_continuous,
        ignore=tuple(message.ignore),
        blanks=tuple(message.blanks.values) if message.HasField("blanks") else None,
        **_those_set(message, "default_bins", "weights"),
    )


def read_fitting(message: pb.Estimation, restarts: int | None = None) -> Fitting:
    stopping = Stopping(**_those_set(message, "tolerance", "max_iterations"))
    return Fitting(
        **_those_set(message, "pseudo_count"),
        restarts=restarts,
        seed=message.seed,
        stopping=stopping,
    )


def read_edges(edges: Iterable[pb.Edge]) -> list[Edge]:
    return [(edge.parent, edge.child) for edge in edges]


def read_latent(latent: Iterable[pb.Latent]) -> Latent:
    return {each.variable: tuple(each.states) or each.count for each in latent}


def read_knowledge(message: pb.Knowledge) -> Knowledge:
    return Knowledge(
        required=read_edges(message.required),
        forbidden=read_edges(message.forbidden),
        tiers=[tuple(tier.variables) for tier in message.tiers],
        **_those_set(message, "max_parents"),
    )


def read_method(request: pb.LearnStructureRequest) -> Search | Pc:
    if request.HasField("pc"):
        statistic = read_statistic(request.pc.statistic)
        return Pc(statistic, **_those_set(request.pc, "alpha", "max_given"))
    options = _those_set(request.search, "equivalent_sample_size", "restarts")
    return Search("bdeu" if request.search.score == pb.SCORE_BDEU else "bic", **options)


def read_statistic(statistic: int) -> Statistic:
    return "chi2" if statistic == pb.STATISTIC_CHI2 else "g2"


def fit_message(fit: Fit, model: LoadedModel) -> pb.Fit:
    message = pb.Fit(
        registration=registration_of(model),
        log_likelihood=fit.estimate.log_likelihood,
        bic=fit.bic,
        rows=fit.rows,
        cases=fit.cases,
        blanks=fit.blanks,
        converged=fit.estimate.converged,
        iterations=fit.estimate.iterations,
        history=fit.estimate.history,
        hidden=fit.hidden,
        ignored=fit.ignored,
    )
    listed = min(_UNSEEN_LISTED, _UNSEEN_LISTED_IN_ALL // max(len(fit.unseen), 1))
    for at, flags in fit.unseen.items():
        variable, positions = fit.network.variables[at], np.flatnonzero(flags)
        parents = [fit.network.variables[parent] for parent in fit.network.parents[at]]
        previous = variable.transition.previous if variable.transition else ()
        states = {
            earlier(name): fit.network.variables[fit.network.index[name]].states
            for name in previous
        }
        states |= {parent.name: parent.states for parent in parents if parent.states}
        unseen = message.unseen.add(variable=variable.name, parents=states, count=len(positions))
        chosen = np.unravel_index(
            positions[:listed], [len(each) for each in states.values()] or [1]
        )
        for configuration in np.transpose(chosen).tolist():
            unseen.states.extend(
                each[state] for each, state in zip(states.values(), configuration, strict=False)
            )
    return message


def structure_message(structure: Structure, variables: Sequence[str]) -> pb.Structure:
    message = pb.Structure(
        variables=variables, edges=_edges(structure.edges), undirected=_edges(structure.undirected)
    )
    for (x, y), strength in structure.strengths.items():
        message.strengths.add(x=x, y=y, **strength._asdict())
    if separators := structure.separators:
        message.separators.SetInParent()
        message.separators.unseparated.extend(_edges(separators.unseparated))
        for (x, y), given in separators.sets.items():
            message.separators.sets.add(x=x, y=y, given=given)
    return message


def _edges(edges: Iterable[Edge]) -> list[pb.Edge]:
    return [pb.Edge(parent=parent, child=child) for parent, child in edges]


def _those_set(message: Any, *fields: str) -> dict[str, Any]:
    """As keyword arguments, so that each default lives in the learner alone."""
    return {field: getattr(message, field) for field in fields if message.HasField(field)}
