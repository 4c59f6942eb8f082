"""The answer to `joint`."""

from typing import Any

import numpy as np

from beliefd.encoding.arrays import get_doubles
from beliefd.encoding.states import StateColumn
from beliefd.results.base import Tabular, side_by_side
from beliefd.text.formatting import first_few
from beliefd.v1 import inference_pb2


class Joint(Tabular):
    def __init__(self, response: inference_pb2.JointResponse) -> None:
        super().__init__(response.model)
        self.variables = {axis.variable: tuple(axis.states) for axis in response.axes}
        """The table's axes, in the order asked, each with its states."""
        self.table = get_doubles(response.table).reshape(list(map(len, self.variables.values())))
        """P(variables | evidence)."""
        self.log_evidence = response.log_evidence
        """ln P(evidence)."""

    def __repr__(self) -> str:
        axes = first_few(f"{name} ({len(states)})" for name, states in self.variables.items())
        return self._represent(axes, f"log_evidence={self.log_evidence:.6g}")

    def _columns(self) -> dict[str, Any]:
        grid = np.indices(self.table.shape, np.uint16).reshape(self.table.ndim, -1) + 1
        return side_by_side(
            (
                (name, StateColumn(states, codes))
                for (name, states), codes in zip(self.variables.items(), grid, strict=True)
            ),
            [("probability", self.table.ravel())],
        )
