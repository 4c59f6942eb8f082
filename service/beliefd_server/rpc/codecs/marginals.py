"""Writing marginals by joining bytes, at a tenth of the cost of a message object for each."""

from collections.abc import Iterable
from itertools import chain
from weakref import WeakKeyDictionary

from numpy.typing import ArrayLike

from beliefd.encoding.arrays import field_header, pack_doubles
from beliefd.v1.inference_pb2 import Marginal, PosteriorResponse
from beliefd_server.engine.continuous.mixtures import MixedPosterior
from beliefd_server.engine.queries.marginals import Posterior
from beliefd_server.network import Network, Variable
from beliefd_server.rpc.codecs.mixtures import NORMAL_BYTES, write_mixtures

_DOUBLE = 8
_Lead = tuple[bytes, int]
"""A marginal on the wire up to its probabilities or mixture, and how many bytes those take."""

_leads: WeakKeyDictionary[Network, dict[int, _Lead]] = WeakKeyDictionary()


def with_posterior(network: Network, posterior: Posterior) -> PosteriorResponse:
    bodies: dict[int, bytes] = {}
    if network.other_types and isinstance(posterior, MixedPosterior):
        bodies.update(chain.from_iterable(map(write_mixtures, posterior.mixtures)))
    elif len(posterior.targets) == len(network.variables):
        return with_marginals(network, posterior.variables, posterior.probabilities)
    if (leads := _leads.get(network)) is None:
        leads = _leads[network] = {}
    parts: list[bytes] = []
    for name, index in posterior.targets.items():
        body = bodies.get(index) or pack_doubles(posterior[name])
        lead, size = leads.get(index) or leads.setdefault(index, _lead(network.variables[index]))
        if len(body) != size:
            lead, _ = _lead(network.variables[index], len(body))
        parts += lead, body
    return PosteriorResponse.FromString(b"".join(parts))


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


def _lead(variable: Variable, mixture_bytes: int = NORMAL_BYTES) -> _Lead:
    size = _DOUBLE * len(variable.states) or mixture_bytes
    field = (
        Marginal.PROBABILITIES_FIELD_NUMBER if variable.states else Marginal.MIXTURE_FIELD_NUMBER
    )
    names = Marginal(variable=variable.name, states=variable.states).SerializeToString()
    lead = names + field_header(field, size)
    return field_header(PosteriorResponse.MARGINALS_FIELD_NUMBER, len(lead) + size) + lead, size
