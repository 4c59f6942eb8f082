"""One query's evidence, as kernels read it."""

from typing import NamedTuple

from beliefd_server.jit.arrays import Floats, Integers


class Evidence(NamedTuple):
    observed: Integers
    """For each variable its state, FREE, or SOFT."""
    likelihoods: Floats
    """For each state its likelihood over its variable's largest; one unless SOFT."""
    log_likelihoods: Floats
    log_scale: float
    """ln of the product of those largest likelihoods."""
