"""Writing marginals by joining bytes, at a tenth of the cost of a message object for each."""

from collections.abc import Iterable
from weakref import WeakKeyDictionary

from numpy.typing import ArrayLike

from beliefd.encoding.arrays import field_header, pack_doubles
from beliefd.v1.inference_pb2 import Marginal, PosteriorResponse
from beliefd_server.network import Network, Variable

_DOUBLE = 8
_Lead = tuple[bytes, int]
"""A marginal on the wire up to its probabilities, and how many bytes those take."""

_leads: WeakKeyDictionary[Network, dict[int, _Lead]] = WeakKeyDictionary()


def with_marginals(
    network: Network, variables: Iterable[int], probabilities: ArrayLike
) -> PosteriorResponse:
    """A response with these variables' marginals, whose probabilities lie end to end."""
    if (leads := _leads.get(network)) is None:
        leads = _leads[network] = {}
    numbers, parts, start = pack_doubles(probabilities), [], 0
    for index in variables:
        lead, size = leads.get(index) or leads.setdefault(index, _lead(network.variables[index]))
        parts.append(lead + numbers[start : start + size])
        start += size
    return PosteriorResponse.FromString(b"".join(parts))


def _lead(variable: Variable) -> _Lead:
    size = _DOUBLE * len(variable.states)
    names = Marginal(variable=variable.name, states=variable.states).SerializeToString()
    lead = names + field_header(Marginal.PROBABILITIES_FIELD_NUMBER, size)
    return field_header(PosteriorResponse.MARGINALS_FIELD_NUMBER, len(lead) + size) + lead, size
