"""The evidence of consecutive steps, and the belief that they start from."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from beliefd_server.engine.sequence.sweep import BLANK
from beliefd_server.jit.arrays import Floats, Integers


@dataclass(frozen=True, eq=False)
class Steps:
    """One sequence, a part of one, or several: end to end, or in any order with `owners`."""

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
    owners: Integers = field(default_factory=lambda: np.empty(0, np.int64))
    """For each step, the sequence whose belief it moves on. Empty if there is one belief."""
    weights: Floats = field(default_factory=lambda: np.empty(0))
    """How much each step adds to the counts. Empty if each adds 1."""
    readings: Mapping[int, Floats] = field(default_factory=dict)
    """By continuous variable. The passes take none: `temporal/lowering.py` makes codes."""

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def nbytes(self) -> int:
        arrays = self.codes, self.log_scales, self.starts, self.owners, self.weights
        return sum(array.nbytes for array in arrays) + 8 * len(self) * len(self.readings)

    def take(self, positions: Integers) -> Self:
        return replace(
            self,
            codes=self.codes.take(positions, axis=1),
            log_scales=self.log_scales[positions],
            starts=self.starts[positions],
            owners=self.owners[positions] if len(self.owners) else self.owners,
            weights=self.weights[positions] if len(self.weights) else self.weights,
            readings={index: line[positions] for index, line in self.readings.items()},
        )

    def repeated(self, times: int) -> Self:
        return replace(
            self,
            codes=np.tile(self.codes, times),
            log_scales=np.tile(self.log_scales, times),
            starts=np.tile(self.starts, times),
        )

    @cached_property
    def likelihoods(self) -> Floats:
        """Plain and in logarithms, for all the passes over these steps."""
        both = np.empty((2, len(self.log_likelihoods)))
        np.exp(self.log_likelihoods, out=both[0])
        both[1] = self.log_likelihoods
        return both

    @property
    def observed(self) -> list[int]:
        """The variables of either type that have a column."""
        return [*self.variables.tolist(), *self.readings]

    def codes_of(self, variables: Integers, positions: Integers) -> Integers:
        """(steps, variables): a state, or BLANK where no single one was seen."""
        states = np.full((len(positions), len(variables)), BLANK)
        lines, columns = np.nonzero(self.variables[:, None] == variables)
        states[:, columns] = self.codes[lines[:, None], positions].T.clip(BLANK)
        return states

    def with_previous(self, variables: Integers, previous: Integers, first: Integers) -> Self:
        """With evidence on `previous`: the states of `variables` at the owner's step before.

        `first` has them for each owner's first step here, with axes (owners, variables).
        """
        order = np.argsort(self.owners, kind="stable")
        states = first[self.owners]
        follows = np.flatnonzero(np.diff(self.owners[order]) == 0)
        states[order[follows + 1]] = self.codes_of(variables, order[follows])
        codes = np.vstack([self.codes, states.T]).astype(np.int32, order="C")
        return replace(self, variables=np.append(self.variables, previous), codes=codes)

    @cached_property
    def always_seen(self) -> Integers:
        """The variables that have one state at every step."""
        return self.variables.compress(self.codes.min(axis=1, initial=0) > BLANK)


@dataclass(frozen=True, eq=False)
class Belief:
    """P(interface | the steps so far), for each of some sequences.

    A variable that all of them have just seen takes no room in the tables.
    """

    known: Integers
    """(sequences, the interface): a state in every line, or BLANK in every line."""
    tables: Floats
    """(sequences, the others' joint states), with entries as `messages.py` describes them."""

    @staticmethod
    def at_start(variables: int, sequences: int = 1) -> "Belief":
        """A placeholder: the first step of a sequence ignores the belief."""
        return Belief(np.zeros((sequences, variables), np.int64), np.ones((sequences, 1)))

    @cached_property
    def is_open(self) -> NDArray[np.bool_]:
        """For each variable of the interface, whether the tables have an axis for it."""
        return np.asarray((self.known == BLANK).any(axis=0))

    def with_more(self, sequences: int) -> "Belief":
        """With placeholders for more sequences."""
        known = np.tile(np.where(self.is_open, BLANK, 0), (sequences, 1))
        tables = np.full((sequences, self.tables.shape[1]), 1 / self.tables.shape[1])
        return Belief(np.vstack([self.known, known]), np.vstack([self.tables, tables]))

    def knowing(self, known: Integers, lengths: Integers) -> "Belief":
        """The same belief, with other variables in its tables. `known` must be certain under it."""
        is_open = (known == BLANK).any(axis=0)
        known = np.where(is_open, BLANK, known)
        if np.array_equal(known, self.known):
            return Belief(known, self.tables.copy())
        old_axes, new_axes = self.is_open & (lengths > 1), is_open & (lengths > 1)
        source = self.tables.reshape(len(known), *lengths[old_axes])
        tables = np.zeros((len(known), *lengths[new_axes]))
        tables[_index(self.known[:, new_axes])] = source[_index(known[:, old_axes])]
        return Belief(known, tables.reshape(len(known), -1))


def _index(known: Integers) -> tuple[Integers | slice, ...]:
    """Each sequence's own states, and whole axes for the variables that are not known."""
    return np.arange(len(known)), *(slice(None) if each[0] == BLANK else each for each in known.T)
