"""The evidence of consecutive steps, and the belief that they start from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from beliefd_server.engine.sequence.sweep import BLANK
from beliefd_server.jit.arrays import Floats, Integers


@dataclass(frozen=True, eq=False)
class Steps:
    """One sequence, a part of one, or several end to end."""

    variables: Integers
    codes: NDArray[np.int32]
    """(variables, steps), as `sweep.py` describes them."""
    log_likelihoods: Floats
    """Of the uncertain findings, each minus its largest, so that the largest is 0."""
    log_floor: float
    """A lower bound on ln of any non-zero product of one step's likelihoods."""
    log_scales: Floats
    """For each step, the sum of what was subtracted from `log_likelihoods`."""
    starts: NDArray[np.bool_]
    """Whether each step is the first of a sequence."""

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def nbytes(self) -> int:
        return self.codes.nbytes + self.log_scales.nbytes + self.starts.nbytes

    def take(self, positions: Integers) -> Self:
        return replace(
            self,
            codes=self.codes.take(positions, axis=1),
            log_scales=self.log_scales[positions],
            starts=self.starts[positions],
        )

    def repeated(self, times: int) -> Self:
        return replace(
            self,
            codes=np.tile(self.codes, times),
            log_scales=np.tile(self.log_scales, times),
            starts=np.tile(self.starts, times),
        )

    @cached_property
    def always_seen(self) -> Integers:
        """The variables that have one state at every step."""
        return self.variables.compress(self.codes.min(axis=1, initial=0) > BLANK)


@dataclass(frozen=True, eq=False)
class Belief:
    """P(interface | the steps so far). Variables that were just seen take no room in its table."""

    known: Integers
    """For each variable of the interface, its state or BLANK."""
    table: Floats
    """Over the others, in declared order, with entries as `messages.py` describes them."""

    @staticmethod
    def at_start(variables: int) -> "Belief":
        """A placeholder: the first step of a sequence ignores the belief."""
        return Belief(np.zeros(variables, np.int64), np.ones(1))

    def knowing(self, known: Integers, lengths: Integers) -> "Belief":
        """The same belief, with other variables in its table. `known` must be certain under it."""
        old_axes, new_axes = ((each == BLANK) & (lengths > 1) for each in (self.known, known))
        source, table = self.table.reshape(lengths[old_axes]), np.zeros(lengths[new_axes])
        table[_index(self.known[new_axes])] = source[_index(known[old_axes])]
        return Belief(known, table.reshape(-1))


def _index(known: Integers) -> tuple[int | slice, ...]:
    return tuple(slice(None) if state == BLANK else state for state in known.tolist())
