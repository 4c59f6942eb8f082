"""A variable: its states, its parents, and how it depends on them."""

from dataclasses import dataclass

from beliefd_server.network.distributions.base import Distribution, Probabilities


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

    def probability_arrays(self) -> tuple[Probabilities, ...]:
        """Every array whose last axis is a distribution over its states."""
        arrays = self.distribution.probability_arrays()
        return (*arrays, self.transition.probabilities) if self.transition else arrays
