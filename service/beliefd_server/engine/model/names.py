"""Quick ways from a query's names to a model's indices."""

from collections.abc import Iterable, Mapping

import numpy as np

from beliefd_server.engine.planning.problem import TARGET
from beliefd_server.jit.arrays import Integers
from beliefd_server.network import Network
from beliefd_server.network.names import find_variable

_FEW_VARIABLES = 128


class Names:
    def __init__(self, network: Network, count: int) -> None:
        self._network, self._count = network, count
        self.exact = {
            variable.name: (index, {state: at for at, state in enumerate(variable.states)})
            for index, variable in enumerate(network.variables)
        }
        """Each variable's index and its states' positions, by their declared spelling."""
        self._everything = network.index, TARGET * (np.arange(count) < len(network.variables))
        self._remembered: dict[tuple[str, ...], tuple[dict[str, int], Integers]] = {}

    def targets(self, targets: Iterable[str] | None) -> tuple[Mapping[str, int], Integers]:
        """Their indices by declared name, and every variable's role. None asks for all."""
        if targets is None:
            return self._everything
        if found := self._remembered.get(names := tuple(targets)):
            return found
        indices = [find_variable(self._network, name) for name in names]
        asked = {self._network.variables[index].name: index for index in indices}
        roles = np.zeros(self._count, np.int64)
        for index in indices:
            roles[index] = TARGET
        # In a tiny network this is a tenth of the whole query.
        if self._count <= _FEW_VARIABLES and len(names) == 1 and names[0] in asked:
            self._remembered[names] = asked, roles
        return asked, roles
