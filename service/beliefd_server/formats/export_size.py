"""How large an exported file will be, known before any of it is written."""

from math import prod

from beliefd.errors import QueryTooLargeError
from beliefd_server import limits
from beliefd_server.formats.files import extension_of
from beliefd_server.network import Network, NoisyMax
from beliefd_server.network.quoting import quote
from beliefd_server.network.tables import table_bytes

_SHORTEST_NUMBER = len("0.5 ")


def least_size(network: Network, format: str) -> int:
    """A lower bound, in bytes. Refuses if the format would expand the tables past the limit."""
    if (extension := extension_of(format)) not in ("bif", "net"):
        return table_bytes(network) // 8 * _SHORTEST_NUMBER
    entries = labels = 0
    for variable, parents in zip(network.variables, network.parents, strict=True):
        domains = [network.variables[parent].states for parent in parents]
        rows = prod(map(len, domains))
        entries += rows * len(variable.states)
        if entries > limits.MAX_TABLE_ENTRIES:
            kind = "noisy variable" if isinstance(variable.distribution, NoisyMax) else "variable"
            raise QueryTooLargeError(
                f"this format holds only full tables, and the {kind} {quote(variable.name)} has "
                f"{len(parents):,} parents, too many for a full table within the limit of "
                f"{limits.MAX_TABLE_ENTRIES:,} entries; export to JSON or XDSL"
            )
        if extension == "bif":  # each row names its parents' states
            labels += sum(
                rows // len(each) * len(", ".join(each) + ", ") for each in domains if each
            )
    return entries * _SHORTEST_NUMBER + labels
