"""A dynamic model as a call sees it: prepared once for all calls, and then intervened on."""

from collections.abc import Mapping
from typing import Any
from weakref import WeakKeyDictionary

from beliefd.errors import InvalidQueryError
from beliefd_server.engine import Engine
from beliefd_server.engine.factors.lowering import LARGEST_NOISY_TABLE
from beliefd_server.engine.sequence.slices import TwoSlices
from beliefd_server.network import Network, NoisyMax
from beliefd_server.network.names import find_state, find_variable
from beliefd_server.network.quoting import quote

_prepared: WeakKeyDictionary[Engine, dict[int, TwoSlices]] = WeakKeyDictionary()
"""Lasts as long as the model stays loaded."""


class DynamicModel:
    def __init__(self, engine: Engine, do: Mapping[str, Any] | None = None) -> None:
        require_dynamic(engine.network)
        self.network, self._engine = engine.network, engine
        self.forced: dict[int, int] = {}
        """The state that `do` gives each of its variables."""
        for name, value in (do or {}).items():
            if (index := find_variable(self.network, name)) in self.forced:
                raise InvalidQueryError(f"{quote(name)} is named twice")
            if value is not None:
                self.forced[index] = find_state(self.network.variables[index], value)

    def for_sums(self) -> TwoSlices:
        return self._slices(0)

    def for_maxima(self) -> TwoSlices:
        """A noisy variable's helpers would have to be summed out first, so small ones go."""
        has_noisy = any(isinstance(each.distribution, NoisyMax) for each in self.network.variables)
        return self._slices(LARGEST_NOISY_TABLE if has_noisy else 0)

    def _slices(self, largest_noisy_table: int) -> TwoSlices:
        prepared = _prepared.setdefault(self._engine, {})
        if largest_noisy_table not in prepared:
            prepared[largest_noisy_table] = TwoSlices(self.network, largest_noisy_table)
        return prepared[largest_noisy_table].intervened(self.forced)


def require_dynamic(network: Network) -> None:
    if not network.is_dynamic:
        raise InvalidQueryError(
            "this model has no transition, so it says nothing about sequences; give a variable "
            "one with add_transition, or call posterior_batch for independent rows "
            "(on the command line, `beliefd score`)"
        )
