"""The numbers of a compiled model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from beliefd_server.jit.arrays import Floats

# Offsets to the rows of `Tables.by_step`: values, their logs, first-step values, and their logs.
IN_LOGS, AT_START = 1, 2


@dataclass(frozen=True, eq=False)
class Tables:
    """Every variable's table, end to end, as `FactorGraph.table_start` lays them out."""

    values: Floats
    at_start: Floats | None = None
    """In a dynamic network, those of a sequence's first step. They ignore the previous states."""

    @cached_property
    def logs(self) -> Floats:
        return logarithms(self.values)

    @cached_property
    def by_step(self) -> Floats:
        assert self.at_start is not None
        both = self.values, self.at_start
        return np.array([line for plain in both for line in (plain, logarithms(plain))])

    @property
    def nbytes(self) -> int:
        """Including `logs` or `by_step`, which are computed on first use."""
        return self.values.nbytes * (2 if self.at_start is None else 6)


def join_tables(tables: Sequence[Floats]) -> Floats:
    return np.concatenate([np.empty(0), *tables], axis=None, dtype=np.float64)


def logarithms(numbers: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(numbers)
