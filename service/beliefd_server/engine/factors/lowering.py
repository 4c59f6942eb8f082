"""From a network's distributions to plain tables, with noisy variables as chains of small ones."""

from dataclasses import dataclass
from math import prod
from typing import NamedTuple

import numpy as np

from beliefd_server.engine.factors.graph import FactorGraph, factor_graph
from beliefd_server.engine.factors.tables import Tables, join_tables
from beliefd_server.jit.arrays import Floats, Integers
from beliefd_server.network import Network, NoisyMax, Table
from beliefd_server.network.tables import full_table
from beliefd_server.network.types import VariableType


class Helpers(NamedTuple):
    """The variables of the chains. Each holds the strongest proposal of the causes so far."""

    owners: Integers
    """The noisy variable that each belongs to."""
    absent: Integers
    """Its weakest state. Where the owner is in it, so is the helper."""


class Interface(NamedTuple):
    """The variables of a dynamic network that the next step depends on."""

    variables: Integers
    previous: Integers
    """What stands for each in the step before."""
    lengths: Integers


_NO_INTERFACE = Interface(*np.empty((3, 0), np.int64))


@dataclass(frozen=True)
class Factors:
    """The network's own variables keep their indices, and helpers follow them."""

    graph: FactorGraph
    tables: Tables
    helpers: Helpers
    interface: Interface = _NO_INTERFACE


def lower(network: Network, largest_noisy_table: float = 0) -> Factors:
    """A noisy variable becomes a chain, unless its full table is within the given size.

    One that is not a discrete chance variable only holds its place: uniform, and without parents.
    """
    cardinality = [len(variable.states) or 1 for variable in network.variables]
    parents = list(network.parents)
    tables: list[Floats] = []
    helper_tables: list[Floats] = []
    owners: list[int] = []
    absent: list[int] = []
    for index, variable in enumerate(network.variables):
        distribution, causes = variable.distribution, network.parents[index]
        if isinstance(distribution, Table):
            tables.append(distribution.probabilities)
        elif distribution.type is not VariableType.DISCRETE:
            parents[index] = ()
            tables.append(np.full(cardinality[index], 1 / cardinality[index]))
        elif (
            isinstance(distribution, NoisyMax)
            and len(causes) > 1
            and prod(map(cardinality.__getitem__, (*causes, index))) > largest_noisy_table
        ):
            # Chains that take their causes in one common order cross each other least.
            positions = sorted(range(len(causes)), key=causes.__getitem__)
            first, *others, last = map(causes.__getitem__, positions)
            chain = range(len(cardinality), len(cardinality) + len(causes) - 1)
            parents += (first,), *zip(chain, others, strict=False)
            parents[index] = (chain[-1], last)
            cardinality += [cardinality[index]] * len(chain)
            *links, last_link = _links(distribution, positions)
            helper_tables += links
            tables.append(last_link)
            weakest = cardinality[index] - 1 if distribution.strongest_first else 0
            owners += [index] * len(chain)
            absent += [weakest] * len(chain)
        else:
            tables.append(full_table(network, index))
    helpers = Helpers(np.array(owners, np.int64), np.array(absent, np.int64))
    graph = factor_graph(cardinality, parents)
    return Factors(graph, Tables(join_tables(tables + helper_tables)), helpers)


def _links(noisy: NoisyMax, positions: list[int]) -> list[Floats]:
    """For each cause, P(strongest so far | strongest before, cause). The first holds the leak.

    Those between the first and the last lie end to end, in one array.
    """
    effects = noisy.stacked
    sizes = np.array(effects.sizes)
    starts, sizes = (sizes.cumsum() - sizes)[positions], sizes[positions]
    links = _row_links(effects.rows, noisy.strongest_first)
    first = np.einsum("b,bca->ca", noisy.leak, links[:, starts[0] :][:, : sizes[0]])
    # A link's rows are a run of its cause's rows for each state before.
    width = len(noisy.leak)
    runs = (starts[1:, None] + len(effects.rows) * np.arange(width)).ravel()
    lengths = sizes[1:].repeat(width)
    places = np.arange(lengths.sum()) + (runs - lengths.cumsum() + lengths).repeat(lengths)
    rows, last = links.reshape(-1, width).take(places, axis=0), -width * sizes[-1]
    return [first, rows[:last], rows[last:]]


def _row_links(rows: Floats, strongest_first: bool) -> Floats:
    """With axes (strongest before, row, strongest so far)."""
    if strongest_first:
        return _row_links(rows[:, ::-1], strongest_first=False)[::-1, :, ::-1]
    states = np.arange(rows.shape[-1])
    before, after = states[:, None, None], states[None, None, :]
    stays = np.where(after == before, rows.cumsum(axis=-1), 0.0)
    return np.where(after > before, rows, stays)
