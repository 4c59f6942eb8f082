"""A variable: its states, its parents, and how it depends on them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from beliefd_server.network.annotations import NO_ANNOTATIONS, Annotations
from beliefd_server.network.distributions.base import Distribution, Probabilities
from beliefd_server.network.provenance import NOT_LEARNED, Provenance
from beliefd_server.network.types import VariableType
from beliefd_server.network.validation import (
    check_distinct,
    check_edges,
    check_levels,
    check_names,
    check_shape,
    parent_sizes,
    refuse_transition,
)


@dataclass(frozen=True, eq=False)
class Transition:
    """How a variable of a dynamic network is distributed at every step after the first."""

    previous: tuple[str, ...]
    """Its parents in the step before."""
    probabilities: Probabilities
    """Axes are (*previous, *parents, variable)."""


@dataclass(frozen=True, eq=False)
class Variable:
    name: str
    states: tuple[str, ...]
    parents: tuple[str, ...]
    distribution: Distribution
    edges: tuple[float, ...] | None = None
    """Where states are intervals, their bounds in state order: one more than there are states."""
    transition: Transition | None = None
    provenance: Provenance = NOT_LEARNED
    annotations: Annotations = NO_ANNOTATIONS
    levels: tuple[float, ...] | None = None
    """Where each state stands for one number, those numbers."""

    @property
    def is_continuous(self) -> bool:
        return self.distribution.type is VariableType.CONTINUOUS

    def check(self, states: Mapping[str, Sequence[str]]) -> None:
        """Raise `VariableError` unless it fits the declared variables, which have these states."""
        name, width = self.name, len(self.states)
        check_names(name, self.states, self.distribution.type.has_states)
        check_distinct(name, self.parents, "parent")
        sizes = parent_sizes(name, self.parents, states, self.is_continuous)
        self.distribution.check(name, self.parents, (*sizes, width))
        if transition := self.transition:
            if not width:
                raise refuse_transition(name)
            check_distinct(name, transition.previous, "parent in the previous step")
            shape = (*parent_sizes(name, transition.previous, states), *sizes, width)
            check_shape(name, "transition", transition.probabilities.shape, shape)
        if self.edges is not None:
            check_edges(name, self.edges, width)
        if self.levels is not None:
            check_levels(name, self.levels, 0 if self.edges else width)
        if self.provenance != NOT_LEARNED:
            discrete = [size for size in sizes if size]
            later = transition.probabilities.shape[:-1] if transition else None
            self.provenance.check(name, self.states, self.parents, discrete, later)
        if self.annotations:
            self.annotations.check(name, self.states)

    def probability_arrays(self) -> tuple[Probabilities, ...]:
        """Every array whose last axis is a distribution over its states."""
        arrays = self.distribution.probability_arrays()
        return (*arrays, self.transition.probabilities) if self.transition else arrays
