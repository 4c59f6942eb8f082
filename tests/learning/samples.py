"""Data to learn from, and plain ways to compute what the learner should find."""

import math

import numpy as np

from beliefd_server.data.matching import Names
from beliefd_server.formats import parse_network
from beliefd_server.learning.knowledge import Knowledge, rules_from
from tests.oracle import conditional_table, network_of

LAWN = network_of(
    Cloudy=([], [0.5, 0.5]),
    Sprinkler=(["Cloudy"], [[0.5, 0.5], [0.9, 0.1]]),
    Rain=(["Cloudy"], [[0.8, 0.2], [0.2, 0.8]]),
    Wet=(["Sprinkler", "Rain"], [[[0.95, 0.05], [0.2, 0.8]], [[0.2, 0.8], [0.02, 0.98]]]),
    Slip=(["Wet"], [[0.8, 0.15, 0.05], [0.2, 0.3, 0.5]]),
)
LAWN_EDGES = [(parent, each.name) for each in LAWN.variables for parent in each.parents]
LAWN_SKELETON = sorted(tuple(sorted(edge)) for edge in LAWN_EDGES)


def draw(network, rows, seed=0, blanks=0.0):
    """A dict of columns of state names, with None for a blank."""
    rng = np.random.default_rng(seed)
    states = {}
    for index in network.topological_order:
        parents = tuple(states[parent] for parent in network.parents[index])
        bounds = conditional_table(network, index)[parents].cumsum(axis=-1)[..., :-1]
        states[index] = (bounds <= rng.random((rows, 1))).sum(axis=1)
    return {
        each.name: np.where(
            rng.random(rows) < blanks, None, np.array(each.states, object)[states[index]]
        ).tolist()
        for index, each in enumerate(network.variables)
    }


def write_csv(path, columns):
    rows = zip(*columns.values(), strict=True)
    lines = [columns, *(["?" if cell is None else str(cell) for cell in row] for row in rows)]
    path.write_text("".join(",".join(line) + "\n" for line in lines))
    return path


def learned(fit):
    return parse_network(fit.model.export("json"), "model.json")


def table(fit, name):
    network = learned(fit)
    return conditional_table(network, network.index[name])


def free_rules(size, **knowledge):
    return rules_from(Knowledge(**knowledge), Names([str(at) for at in range(size)]))


def contingency(codes, sizes, variables):
    """Of the rows with no blank in these variables. Code 0 is a blank."""
    counts = np.zeros([sizes[at] + 1 for at in variables])
    np.add.at(counts, tuple(codes[list(variables)]), 1)
    return counts[(slice(1, None),) * len(variables)]


def family_bic(counts):
    rows = counts.reshape(-1, counts.shape[-1])
    fit = sum(n * math.log(n / row.sum()) for row in rows for n in row if n)
    return fit - math.log(rows.sum()) / 2 * len(rows) * (rows.shape[1] - 1)


def family_bdeu(counts, weight):
    rows = counts.reshape(-1, counts.shape[-1])
    by_row, by_cell = weight / len(rows), weight / rows.size
    return sum(math.lgamma(by_row) - math.lgamma(by_row + row.sum()) for row in rows) + sum(
        math.lgamma(by_cell + n) - math.lgamma(by_cell) for n in rows.flat
    )
