"""The answer to `sample`."""

from collections.abc import KeysView
from typing import Any

import numpy as np

from beliefd.encoding.arrays import unpack_codes
from beliefd.encoding.states import StateColumn
from beliefd.results.base import RowsOfVariables
from beliefd.text.formatting import first_few
from beliefd.v1 import sampling_pb2


class Samples(RowsOfVariables):
    """`samples[variable]` is its state in each draw. Whatever takes rows takes these too."""

    def __init__(self, first: sampling_pb2.SampleResponse, asked: list[str], rows: int) -> None:
        super().__init__(first.model, first.variables, asked)
        self.seed = first.seed
        """The seed that repeats these draws."""
        code = np.min_scalar_type(max(map(len, self._states)))
        self._codes = np.empty((len(self._states), rows), code)

    def __getitem__(self, variable: str) -> StateColumn:
        at = self._position(variable)
        return StateColumn(self._states[at], self._codes[at])

    def __repr__(self) -> str:
        return self._represent(first_few(self.variables), f"{len(self):,} draws")

    def keys(self) -> KeysView[str]:
        return self.variables.keys()

    def items(self) -> list[tuple[str, StateColumn]]:
        return [(variable, self[variable]) for variable in self.variables]

    def row(self, draw: int) -> dict[str, str]:
        """One draw, as a state for each variable."""
        drawn = zip(self.variables.items(), self._codes[:, draw].tolist(), strict=True)
        return {variable: states[code - 1] for (variable, states), code in drawn}

    def to_pandas(self) -> Any:
        import pandas

        return pandas.DataFrame(self._native("to_pandas"), copy=False)  # the columns are new

    def _add(self, response: sampling_pb2.SampleResponse) -> None:
        part = self._codes[:, self._rows : self._rows + response.rows]
        part[:] = unpack_codes(response.codes, part.size).reshape(part.shape)
        self._rows += response.rows

    def _columns(self) -> dict[str, Any]:
        return dict(self.items())
