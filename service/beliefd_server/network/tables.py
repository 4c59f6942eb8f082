"""Any distribution as a full table."""

import numpy as np
from numpy.typing import NDArray

from beliefd.errors import QueryTooLargeError
from beliefd_server import limits
from beliefd_server.network.distributions.table import Table
from beliefd_server.network.network import Network
from beliefd_server.network.quoting import quote
from beliefd_server.network.types import VariableType, wrong_type
from beliefd_server.network.validation import VariableError, check_table_size
from beliefd_server.network.variable import Variable


def full_table(network: Network, index: int) -> NDArray[np.float64]:
    """P(variable | parents), read-only, with axes (*parents, variable).

    Raises `QueryTooLargeError` where the expanded table would be past the limit.
    """
    variable = network.variables[index]
    distribution = variable.distribution
    if isinstance(distribution, Table):
        return distribution.probabilities
    if distribution.type is not VariableType.DISCRETE:
        raise wrong_type(variable.name, distribution.type)
    sizes = [len(network.variables[parent].states) for parent in network.parents[index]]
    shape = (*sizes, len(variable.states))
    try:
        check_table_size(variable.name, shape)
    except VariableError:
        raise QueryTooLargeError(
            f"{quote(variable.name)} has {len(sizes):,} parents, too many for a full table "
            f"within the limit of {limits.MAX_TABLE_ENTRIES:,} entries"
        ) from None
    table = distribution.expand(shape)
    table.flags.writeable = False
    return table


def table_bytes(network: Network) -> int:
    """The memory of the tables as given, with none expanded."""
    return sum(map(variable_bytes, network.variables))


def variable_bytes(variable: Variable) -> int:
    arrays = (*variable.probability_arrays(), *variable.distribution.other_arrays())
    return sum(array.nbytes for array in arrays)
