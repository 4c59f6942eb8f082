"""Drawing a model: what to ask the server, and what to mark."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches
from itertools import pairwise
from typing import Any, NamedTuple, Protocol

from beliefd.drawing.cards import Card, Role
from beliefd.drawing.density import density_of
from beliefd.drawing.graph import Stroke, render
from beliefd.drawing.svg import Picture
from beliefd.encoding.arguments import Names, names
from beliefd.encoding.evidence import Evidence, is_uncertain, scalar, state_name
from beliefd.errors import InvalidQueryError, QueryTooLargeError
from beliefd.results.graph import Description, Independence
from beliefd.results.posterior import Posterior
from beliefd.text.formatting import earlier
from beliefd.text.spelling import loosely

__all__ = ["DEPTH", "Drawable", "Limits", "Picture", "draw", "draw_graph", "has_posterior"]

DEPTH = 2


class Limits(NamedTuple):
    variables: int = 2_000
    arc_spans: int = 20_000
    """The layers that all arcs cross, in sum. The time to lay them out grows faster than this."""
    neighbours: int | None = None
    """If set, a larger neighbourhood is cut down to its nearest variables."""


_LIMITS = Limits()
_ROLES = {"decision": Role.DECISION, "utility": Role.UTILITY}


class Drawable(Protocol):
    """What drawing needs of a blocking client's `Model`, which itself imports this package."""

    reference: str

    @property
    def pinned(self) -> Callable[[], Drawable]: ...
    @property
    def describe(self) -> Callable[[], Description]: ...
    @property
    def posterior(self) -> Callable[..., Posterior]: ...
    @property
    def independence(self) -> Callable[..., Independence]: ...


def draw(
    model: Drawable,
    evidence: Evidence | None = None,
    *,
    do: Evidence | None = None,
    between: tuple[Names, Names] | None = None,
    given: Names | None = None,
    around: Names | None = None,
    depth: int = DEPTH,
    bars: bool = True,
    positions: bool = True,
    policy: bool = False,
    limits: Limits = _LIMITS,
) -> Picture:
    """The graph, with each variable's posterior as bars and the evidence marked.

    Args:
        between: Two sets of variables. Highlights an open path between them, or what blocks.
        given: For `between`, variables observed in no particular state. The evidence counts too.
        around: Shows only these variables, and those within `depth` arcs of them.
        bars: Whether to compute the posterior. A dynamic model has none.
        positions: Whether to keep the author's layout, where there is one, or lay out in layers.
        policy: Whether to solve a diagram for its bars, even without evidence.
    """
    model = model.pinned()
    description = model.describe()
    known, actions = _findings(description, evidence), _findings(description, do)
    roles = _roles(known, actions, _declared(description, names(given)))
    caption = [_summarise(model.reference, known, actions)]
    path: Sequence[str] = []
    highlighted = centres = _declared(description, names(around))
    if between:
        answer, sentence = _ask_independence(model, description, between, roles)
        path, highlighted = answer.open_path, [*answer.open_path, *answer.blockers]
        caption.append(sentence)
    elif given:
        raise InvalidQueryError("`given` needs two sets of variables to look for a path between")
    neighbours = _neighbours(description)
    reached = _within(neighbours, centres, depth)[: limits.neighbours] if centres else neighbours
    near = {*reached, *highlighted}
    shown = [name for name in description.variables if name in near]
    _check_size(description, shown, limits)

    posterior: Mapping[str, Any] = {}
    is_solvable = policy and "utility" in description.types.values()
    if known or actions or (bars and (has_posterior(description) or is_solvable)):
        # Without bars, ask about what is given, so that only impossible evidence raises an error.
        asked = [name for name in shown if description.types.get(name) != "utility"]
        posterior = answered = model.posterior(
            asked if bars else [*actions, *known][:1], known, do=actions
        )
        if bars and answered.followed_policy:
            caption.append(f"With the best policy for {', '.join(answered.followed_policy)}")
    cards = [
        replace(
            _card(
                description,
                name,
                len(neighbours[name] - near),
                posterior.get(name) if bars else None,
            ),
            role=roles.get(name) or _own_role(description, name),
            highlighted=name in highlighted,
            position=description.positions.get(name) if positions else None,
        )
        for name in shown
    ]
    return _picture(description, cards, caption, path)


def draw_graph(description: Description) -> Picture:
    """The graph alone, which takes no inference."""
    _check_size(description, list(description.variables), _LIMITS)
    return _picture(
        description, [_card(description, name) for name in description.variables], [], ()
    )


def has_posterior(description: Description) -> bool:
    return not description.previous and set(description.types.values()) <= {"continuous"}


def _picture(
    description: Description,
    cards: list[Card],
    caption: list[str],
    path: Sequence[str],
) -> Picture:
    variables = [card.name for card in cards]
    cards, arcs = _connect(description, cards, path)
    if Stroke.UNDIRECTED in arcs.values():
        caption.append("A line without an arrowhead is an edge that the data could not direct")
    return Picture(render(cards, arcs, caption), variables)


def _card(description: Description, name: str, links_left_out: int = 0, belief: Any = None) -> Card:
    notes = [_note(description, name, links_left_out)]
    kind = description.types.get(name, "")
    notes.append(str(belief) if kind == "continuous" and belief is not None else kind)
    return Card(
        name,
        states := description.variables[name],
        list(belief.values()) if states and belief else (),
        _own_role(description, name),
        note="\n".join(notes),
        title=description.titles[name],
        comment=description.comments.get(name, ""),
        position=description.positions.get(name),
        density=None if states or belief is None else density_of(belief),
        type=kind,
    )


def _own_role(description: Description, name: str) -> Role:
    return _ROLES.get(description.types.get(name, ""), Role.UNOBSERVED)


def _note(description: Description, name: str, links_left_out: int) -> str:
    parts = ["hidden"] if name in description.hidden else []
    if blanks := description.blanks.get(name):
        parts.append(f"blank: {', '.join(blanks)}")
    if links_left_out:
        parts.append(f"linked to {links_left_out:,} more")
    return "\n".join(parts)


def _findings(description: Description, evidence: Evidence | None) -> Evidence:
    """Under the declared names, and without what was not observed."""
    findings = {}
    for spelling, value in (evidence or {}).items():
        [name] = _declared(description, [spelling])
        if name in findings:
            raise InvalidQueryError(f"{name!r} is given twice")
        if is_uncertain(value) or not _is_blank(description, name, value):
            findings[name] = value
    return findings


def _is_blank(description: Description, name: str, value: object) -> bool:
    """As the server reads it: no value, a ? that is no state, or one that the model remembers."""
    if (plain := scalar(value)) is None:
        return True
    with suppress(ValueError):
        plain = float(plain) if "." in str(plain) else plain
    blanks = [*description.blanks.get(name, ()), *({"?"} - set(description.variables[name]))]
    return state_name(plain).strip() in blanks


def _declared(description: Description, spellings: Iterable[object]) -> list[str]:
    """The model's own spelling of each name, by the server's rule."""
    declared = []
    for spelling in map(str, spellings):
        alike = [spelling]
        if spelling not in description.variables:
            wanted = loosely(spelling)
            alike = [name for name in description.variables if loosely(name) == wanted]
        if len(alike) != 1:
            near = alike or get_close_matches(spelling, description.variables)
            hint = f"did you mean {' or '.join(map(repr, near))}?" if near else "see `describe`"
            raise InvalidQueryError(f"unknown variable {spelling!r}; {hint}")
        declared += alike
    return declared


def _roles(known: Evidence, actions: Evidence, given: list[str]) -> dict[str, Role]:
    roles = dict.fromkeys(given, Role.GIVEN)
    for name, value in known.items():
        roles[name] = Role.UNCERTAIN if is_uncertain(value) else Role.OBSERVED
    return roles | dict.fromkeys(actions, Role.SET)


def _summarise(reference: str, known: Evidence, actions: Evidence) -> str:
    conditions = [
        *(
            f"do({name} at random)" if is_uncertain(value) else f"do({name} = {state_name(value)})"
            for name, value in actions.items()
        ),
        *(
            f"evidence on {name}" if is_uncertain(value) else f"{name} = {state_name(value)}"
            for name, value in known.items()
        ),
    ]
    return f"{reference} given {', '.join(conditions)}" if conditions else reference


def _ask_independence(
    model: Drawable,
    description: Description,
    between: tuple[Names, Names],
    roles: Mapping[str, Role],
) -> tuple[Independence, str]:
    if {Role.UNCERTAIN, Role.SET} & set(roles.values()):
        raise InvalidQueryError("a path can be drawn with plain evidence, not with uncertain or do")
    first, second = (_declared(description, names(side)) for side in between)
    answer = model.independence(first, second, list(roles))
    sides = f"{', '.join(first)} and {', '.join(second)}"
    if not answer.independent:
        return answer, f"{sides} may be dependent: the highlighted path is open"
    reason = "paths stop at the highlighted variables" if answer.blockers else "no path joins them"
    return answer, f"{sides} are independent: {reason}"


def _neighbours(description: Description) -> dict[str, set[str]]:
    neighbours: dict[str, set[str]] = {name: set() for name in description.variables}
    for child, parents in description.parents.items():
        for parent in (*parents, *description.previous.get(child, ())):
            neighbours[child].add(parent)
            neighbours[parent].add(child)
    return neighbours


def _within(neighbours: Mapping[str, set[str]], centres: Iterable[str], depth: int) -> list[str]:
    """The nearest first."""
    reached = dict.fromkeys(centres)
    frontier = set(reached)
    for _ in range(min(depth, len(neighbours))):
        frontier = {other for name in frontier for other in neighbours[name]}.difference(reached)
        reached.update(dict.fromkeys(sorted(frontier)))
    return list(reached)


def _check_size(description: Description, shown: Sequence[str], limits: Limits) -> None:
    advice = "draw a variable's neighbourhood with `around`, and a small `depth`"
    if len(shown) > limits.variables:
        raise QueryTooLargeError(
            f"{len(shown):,} variables are more than a picture's {limits.variables:,}; {advice}"
        )
    layers = dict.fromkeys(shown, 0)
    spans = 0
    for name in filter(layers.__contains__, description.topological_order):
        above = [layers[parent] for parent in description.parents[name] if parent in layers]
        layers[name] = max(above, default=-1) + 1
        spans += sum(layers[name] - layer for layer in above)
    if spans > limits.arc_spans:
        raise QueryTooLargeError(
            f"the arcs cross {spans:,} layers, and the limit is {limits.arc_spans:,}; {advice}"
        )


def _connect(
    description: Description, cards: list[Card], path: Sequence[str]
) -> tuple[list[Card], dict[tuple[int, int], Stroke]]:
    """The arcs among the cards, and in a dynamic network a card for each parent a step earlier."""
    position = {card.name: at for at, card in enumerate(cards)}
    on_path = set(map(frozenset, pairwise(path)))
    undirected = set(description.undirected)
    before: dict[str, int] = {}
    arcs = {}
    for child, card in enumerate(cards):
        for parent in filter(position.__contains__, description.parents[card.name]):
            plain = Stroke.UNDIRECTED if (parent, card.name) in undirected else Stroke.PLAIN
            plain = Stroke.INFORMS if card.type == "decision" else plain
            stroke = Stroke.HIGHLIGHTED if {parent, card.name} in on_path else plain
            arcs[position[parent], child] = Stroke.CUT if card.role is Role.SET else stroke
        for parent in filter(position.__contains__, description.previous.get(card.name, ())):
            arcs[before.setdefault(parent, len(cards) + len(before)), child] = Stroke.PLAIN
    return [*cards, *(Card(earlier(name), role=Role.EARLIER) for name in before)], arcs
