"""The answer to `sample`."""

from collections.abc import KeysView
from typing import Any

import numpy as np

from beliefd.encoding.arrays import unpack_codes, unpack_doubles
from beliefd.encoding.states import StateColumn
from beliefd.results.base import RowsOfVariables, lines_by_type
from beliefd.text.formatting import first_few
from beliefd.v1 import sampling_pb2


class Samples(RowsOfVariables):
    """`samples[variable]` is its state in each draw, or an array of a continuous one's values.

    Whatever takes rows takes these too.
    """

    def __init__(self, first: sampling_pb2.SampleResponse, asked: list[str], rows: int) -> None:
        super().__init__(first.model, first.variables, asked)
        self.seed = first.seed
        """The seed that repeats these draws."""
        code = np.min_scalar_type(max(map(len, self._states)))
        self._lines = lines_by_type(self._states)
        discrete = sum(map(bool, self._states))
        self._codes = np.empty((discrete, rows), code)
        self._values = np.empty((len(self._states) - discrete, rows))

    def __getitem__(self, variable: str) -> Any:
        at = self._position(variable)
        states, line = self._states[at], self._lines[at]
        return StateColumn(states, self._codes[line]) if states else self._values[line]

    def __repr__(self) -> str:
        return self._represent(first_few(self.variables), f"{len(self):,} draws")

    def keys(self) -> KeysView[str]:
        return self.variables.keys()

    def items(self) -> list[tuple[str, Any]]:
        return [(variable, self[variable]) for variable in self.variables]

    def row(self, draw: int) -> dict[str, Any]:
        """One draw, as a state or a number for each variable."""
        codes, values = self._codes[:, draw].tolist(), self._values[:, draw].tolist()
        return {
            variable: states[codes[line] - 1] if states else values[line]
            for (variable, states), line in zip(self.variables.items(), self._lines, strict=True)
        }

    def to_pandas(self) -> Any:
        import pandas

        # Columns of states are new, and those of values are not.
        return pandas.DataFrame(self._native("to_pandas"), copy=len(self._values) > 0)

    def _add(self, response: sampling_pb2.SampleResponse) -> None:
        rows = slice(self._rows, self._rows + response.rows)
        codes, values = self._codes[:, rows], self._values[:, rows]
        codes[:] = unpack_codes(response.codes, codes.size).reshape(codes.shape)
        values[:] = unpack_doubles(response.values).reshape(values.shape)
        self._rows += response.rows

    def _columns(self) -> dict[str, Any]:
        return dict(self.items())
