"""A network's continuous variables, compiled; and the discrete network that is left."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Self

import numpy as np

from beliefd_server.engine.continuous.reversal import INTERCEPT, VARIANCE, WEIGHTS, Gaussians
from beliefd_server.jit.arrays import Floats, Integers
from beliefd_server.network import Gaussian, Network, Table, Variable

READ = "read"
"""The one state of a continuous variable's placeholder."""


@dataclass(frozen=True, eq=False)
class Regressions:
    """Each list is by variable, and says nothing of the discrete ones."""

    network: Network
    variables: list[int]
    """The continuous ones, parents first."""
    rank: dict[int, int]
    """Their positions in `variables`."""
    parents: list[tuple[int, ...]]
    """The continuous ones."""
    switches: list[tuple[int, ...]]
    """The discrete parents, but for those with one state, which switch nothing."""
    lengths: list[int]
    """Every variable's number of states."""
    arrays: Gaussians

    def with_blocks(self, blocks: Iterable[Floats]) -> Self:
        """With other numbers: one array like `blocks_of` for each, in declared order."""
        numbers = np.concatenate([np.empty(0), *blocks], axis=None)
        return replace(self, arrays=self.arrays._replace(numbers=numbers))


def compile_regressions(network: Network) -> Regressions:
    lengths = [len(variable.states) for variable in network.variables]
    parents: list[tuple[int, ...]] = [()] * len(lengths)
    switches, blocks, strides = list(parents), [np.empty(0)] * len(lengths), []
    for index, variable in enumerate(network.variables):
        if isinstance(variable.distribution, Gaussian):
            family = network.parents[index]
            parents[index] = tuple(parent for parent in family if not lengths[parent])
            switches[index] = tuple(parent for parent in family if lengths[parent] > 1)
            blocks[index] = blocks_of(variable.distribution)
            stride = blocks[index].size
            for switch in switches[index]:
                strides.append(stride := stride // lengths[switch])
    arrays = Gaussians(
        *_ragged(parents),
        *_ragged(switches),
        strides=np.array(strides, np.int64),
        number_start=np.cumsum([0, *(block.size for block in blocks)]),
        numbers=np.concatenate(blocks, axis=None),
    )
    variables = [index for index in network.topological_order if not lengths[index]]
    rank = {index: position for position, index in enumerate(variables)}
    return Regressions(network, variables, rank, parents, switches, lengths, arrays)


def blocks_of(gaussian: Gaussian) -> Floats:
    """With axes (*discrete parents, intercept and variance and then the weights)."""
    intercept, variance = gaussian.intercept[..., None], gaussian.variance[..., None]
    return np.concatenate([intercept, variance, gaussian.weights], axis=-1)


def gaussian_of(blocks: Floats) -> Gaussian:
    return Gaussian(blocks[..., INTERCEPT], blocks[..., WEIGHTS:], blocks[..., VARIANCE])


def discrete_network(network: Network) -> Network:
    """Each continuous variable keeps its name and index, as a placeholder with one state."""
    certain = Table(np.ones(1))
    return Network(
        Variable(each.name, (READ,), (), certain) if each.is_continuous else each
        for each in network.variables
    )


def _ragged(lists: Sequence[Sequence[int]]) -> tuple[Integers, Integers]:
    return np.cumsum([0, *map(len, lists)]), np.fromiter(chain.from_iterable(lists), np.int64)
