"""The immutable network, and the questions that its graph alone answers."""

from beliefd_server.network.distributions.base import Distribution
from beliefd_server.network.distributions.decision import Decision, Utility
from beliefd_server.network.distributions.deterministic import Deterministic
from beliefd_server.network.distributions.gaussian import Gaussian
from beliefd_server.network.distributions.noisy_max import NoisyMax
from beliefd_server.network.distributions.table import Table
from beliefd_server.network.network import Network
from beliefd_server.network.provenance import Provenance
from beliefd_server.network.variable import Transition, Variable

__all__ = [
    "Decision",
    "Deterministic",
    "Distribution",
    "Gaussian",
    "Network",
    "NoisyMax",
    "Provenance",
    "Table",
    "Transition",
    "Utility",
    "Variable",
]
