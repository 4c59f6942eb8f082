"""What learning returns."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Generic, TypeVar

from beliefd.results.base import Answer
from beliefd.v1 import learning_pb2

Handle = TypeVar("Handle")
"""A `Model` of the client that did the learning."""
Edge = tuple[str, str]
"""(parent, child)"""


@dataclass(frozen=True)
class LearningProgress:
    stage: str
    """One of "search", "tests given N", "count" and "em"."""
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


class StructureFit(Fit[Handle]):
    def __init__(self, response: learning_pb2.LearnStructureResponse, model: Handle) -> None:
        super().__init__(response.fit, model)
        structure = response.structure
        self.edges = _edges(structure.edges)
        """The model's edges, as (parent, child)."""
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
