"""What learning returns."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, combinations
from typing import Any, Generic, TypeVar

from beliefd.drawing.svg import Picture, can_draw
from beliefd.results.base import Answer, Tabular
from beliefd.results.learned_graphs import Edge, draw_learned, read_strengths
from beliefd.v1 import classifiers_pb2, learning_pb2

Handle = TypeVar("Handle")
"""A `Model` of the client that did the learning."""


@dataclass(frozen=True)
class LearningProgress:
    stage: str
    """One of "search", "tests given N", "bootstrap", "fold", "count" and "em"."""
    done: int
    """Restarts, edges, rows or E-steps so far, by stage."""
    total: int | None
    objective: float | None
    """What the stage maximises, if anything."""

    @staticmethod
    def from_message(message: learning_pb2.LearningProgress) -> LearningProgress:
        total = message.total if message.HasField("total") else None
        objective = message.objective if message.HasField("objective") else None
        return LearningProgress(message.stage, message.done, total, objective)


class Fit(Answer, Generic[Handle]):
    """A learned model, and how it came about."""

    def __init__(self, message: learning_pb2.Fit, model: Handle) -> None:
        super().__init__(message.registration.model)
        self.model = model
        """A handle pinned to the new version."""
        self.log_likelihood = message.log_likelihood
        """ln P(data | model)."""
        self.bic = message.bic
        """The log-likelihood less ln(cases) / 2 for each free parameter: higher is better."""
        self.rows = message.rows
        self.cases = message.cases
        """The rows' total weight."""
        self.blanks = message.blanks
        """Blank cells, not counting those of hidden variables."""
        self.converged = message.converged
        """False if EM ran out of iterations, or PC left tests undone."""
        self.iterations = message.iterations
        """E-steps, of all starts; 0 where counting was enough."""
        self.history = list(message.history)
        """EM's objective, log-likelihood plus log prior, along the way from the best start."""
        self.hidden = list(message.hidden)
        """The variables that no row shows."""
        self.ignored = list(message.ignored)
        """The columns that were not used."""
        self.unseen = {each.variable: _configurations(each) for each in message.unseen}
        """By variable: the configurations of its parents that no row shows; 100 at most."""
        self.unseen_counts = {each.variable: each.count for each in message.unseen}
        """By variable: how many such configurations there are."""
        self.notes = tuple(message.registration.notes)

    def __repr__(self) -> str:
        details = [f"{self.rows:,} rows", f"log-likelihood {self.log_likelihood:,.2f}"]
        return self._represent(*details, *[] if self.converged else ["not converged"])


class GraphFit(Fit[Handle], Tabular):
    """A fit whose graph was learned too. As a data frame it lists the edges."""

    edges: list[Edge]
    """The model's edges, as (parent, child)."""
    _variables: list[str]

    def picture(self) -> Picture:
        raise NotImplementedError

    def _summary(self) -> str:
        return f"{self.model_id}@{self.version}: learned from {self.rows:,} rows"

    def _html(self) -> str:
        return self.picture().html if can_draw(len(self._variables)) else Tabular._html(self)

    def _columns(self) -> dict[str, Any]:
        return {"parent": [a for a, _ in self.edges], "child": [b for _, b in self.edges]}


class ClassifierFit(GraphFit[Handle]):
    def __init__(self, response: classifiers_pb2.LearnClassifierResponse, model: Handle) -> None:
        super().__init__(response.fit, model)
        self.target, self.method = response.target, response.method
        self.edges = _edges(response.edges)
        self.log_losses = dict(sorted(response.log_losses.items(), key=lambda pair: pair[::-1]))
        """With "auto", each method's cross-validated log loss, the best first."""
        self.shrinkage = response.shrinkage
        """With "auto", the share of each row that is spread as in all classes together."""
        self._variables = list(dict.fromkeys([self.target, *chain(*self.edges)]))

    def __repr__(self) -> str:
        return self._represent(f"{self.method} for {self.target}", f"{self.rows:,} rows")

    def picture(self) -> Picture:
        losses = ", ".join(f"{method} {loss:.4f}" for method, loss in self.log_losses.items())
        caption = [f"{self._summary()}, by the method {self.method}", *self.notes]
        caption += [f"Cross-validated log loss: {losses}"] * bool(losses)
        return draw_learned(self._variables, self.edges, (), caption)


class StructureFit(GraphFit[Handle]):
    def __init__(self, response: learning_pb2.LearnStructureResponse, model: Handle) -> None:
        super().__init__(response.fit, model)
        structure = response.structure
        self.edges = _edges(structure.edges)
        self.undirected = _edges(structure.undirected)
        """Those whose direction neither the data nor the knowledge tells."""
        arbitrary = set(self.undirected)
        self.directed = [edge for edge in self.edges if edge not in arbitrary]
        """The edges that are not in `undirected`."""
        self.skeleton = sorted((min(edge), max(edge)) for edge in self.edges)
        """The edges without their directions: each pair in alphabetical order."""
        self.separating_sets = (
            SeparatingSets(structure) if structure.HasField("separators") else None
        )
        """From PC: what makes each pair without an edge independent."""
        self._variables = structure.variables[:]
        self._shares = read_strengths(structure) if structure.resamples else None
        self.strength = self._shares[0] if self._shares else None
        """From a bootstrap: by a pair in either order, the share of its graphs that join them."""
        self.direction = self._shares[1] if self._shares else None
        """By (parent, child), the share of those that point this way. Undirected counts half."""

    def picture(self) -> Picture:
        """The graph, with a bootstrap's strengths on its edges."""
        caption = [self._summary()]
        return draw_learned(self._variables, self.edges, self.undirected, caption, self._shares)

    def _columns(self) -> dict[str, Any]:
        arbitrary = set(self.undirected)
        columns = super()._columns() | {"directed": [edge not in arbitrary for edge in self.edges]}
        for name, shares in zip(("strength", "direction"), self._shares or (), strict=False):
            columns[name] = [shares[edge] for edge in self.edges]
        return columns


class SeparatingSets(Mapping[Edge, tuple[str, ...]]):
    """By a pair of names, in either order. Most sets are empty, and are not stored."""

    def __init__(self, structure: learning_pb2.Structure) -> None:
        separators = structure.separators
        self._variables = frozenset(structure.variables)
        self._sets = {frozenset((each.x, each.y)): tuple(each.given) for each in separators.sets}
        self._absent = set(map(frozenset, _edges([*structure.edges, *separators.unseparated])))

    def __getitem__(self, pair: Iterable[str]) -> tuple[str, ...]:
        key = frozenset(pair)
        if len(key) != 2 or not key <= self._variables or key in self._absent:
            raise KeyError(pair)
        return self._sets.get(key, ())

    def __iter__(self) -> Iterator[Edge]:
        return (pair for pair in combinations(sorted(self._variables), 2) if pair in self)

    def __len__(self) -> int:
        return len(self._variables) * (len(self._variables) - 1) // 2 - len(self._absent)

    def __repr__(self) -> str:
        return repr(dict(self))


@dataclass(frozen=True)
class ModelScore:
    """How well one model explains some data."""

    model_id: str
    version: int
    digest: str
    log_likelihood: float
    """ln P(data | model); minus infinity if a row is impossible."""
    bic: float
    """The log-likelihood less ln(cases) / 2 for each free parameter: higher is better."""
    free_parameters: int
    rows: int
    impossible_rows: int


@dataclass(frozen=True)
class IndependenceTest:
    statistic: float
    degrees_of_freedom: int
    p_value: float
    """The chance of a statistic at least this large, were the columns independent."""
    rows: int
    """Those with no blank in any column of the test."""
    reliable: bool
    """False with fewer than 5 rows for each degree of freedom."""


def _edges(edges: Iterable[learning_pb2.Edge]) -> list[Edge]:
    return [(edge.parent, edge.child) for edge in edges]


def _configurations(unseen: learning_pb2.Unseen) -> list[dict[str, str]]:
    if not (width := len(unseen.parents)):
        return [{}]
    return [
        dict(zip(unseen.parents, unseen.states[start : start + width], strict=True))
        for start in range(0, len(unseen.states), width)
    ]
