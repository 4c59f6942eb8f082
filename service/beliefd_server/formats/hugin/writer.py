"""Writing Hugin's NET language."""

from collections.abc import Iterator
from math import inf

import numpy as np
from numpy.typing import NDArray

from beliefd_server.formats.common.export import (
    finite_utilities,
    require_static,
    write_edges,
)
from beliefd_server.formats.common.identifiers import EXTRAS, Spelling, with_identifiers
from beliefd_server.formats.common.numbers import write_rows
from beliefd_server.formats.common.sections import quoted
from beliefd_server.formats.hugin.annotations import write_annotations
from beliefd_server.formats.hugin.continuous import write_normals
from beliefd_server.formats.hugin.reader import EDGES_ATTRIBUTE
from beliefd_server.network import Decision, Gaussian, Network, Utility, Variable
from beliefd_server.network.tables import full_table
from beliefd_server.network.types import ANY_TYPE, DIAGRAM

TAKING = ANY_TYPE
# Hugin takes any text as a state, but pgmpy splits at spaces, and pyAgrum drops all but ASCII.
_SPELLING = Spelling(
    variables=r"[A-Za-z_][A-Za-z0-9_]*",
    states=r"[A-Za-z0-9_<>=+*/.:?!&#@$'~^-]+",
    keywords=r"^(?:net|node|potential|states|data|label|position|decision|utility|class|continuous|normal)$",
)


def write(network: Network) -> str:
    require_static(network, "Hugin net")
    network, extras = with_identifiers(network, _SPELLING)
    lines = ["net", "{", "    node_size = (100 40);", "}"]
    for variable, annotations in zip(network.variables, write_annotations(network), strict=True):
        if variable.name in extras:
            annotations.append(f'    {EXTRAS} = "{extras[variable.name]}";')
        lines += _node(variable, annotations)
    for index in range(len(network.variables)):
        lines += _potential(network, index)
    return "\n".join(lines) + "\n"


def _node(variable: Variable, annotations: list[str]) -> Iterator[str]:
    states = " ".join(map(quoted, variable.states))
    keyword = variable.distribution.kind if variable.distribution.type in DIAGRAM else "node"
    yield from ("", f"{'continuous ' * variable.is_continuous}{keyword} {variable.name}", "{")
    if states:
        yield f"    states = ({states});"
    yield from annotations
    if (edges := variable.edges) and -inf < edges[0] <= edges[-1] < inf:
        yield "    subtype = interval;"
        yield f"    state_values = ({write_edges(edges)});"
    elif edges:
        yield f'    {EDGES_ATTRIBUTE} = "{write_edges(edges)}";'
    yield "}"


def _potential(network: Network, index: int) -> Iterator[str]:
    variable = network.variables[index]
    given = f" | {' '.join(variable.parents)}" if variable.parents else ""
    yield from ("", f"potential ({variable.name}{given})", "{")
    if isinstance(variable.distribution, Utility):
        yield _data(finite_utilities(variable.name, variable.distribution, "Hugin net"))
    elif isinstance(gaussian := variable.distribution, Gaussian):
        yield _nested(write_normals(network, index, gaussian), gaussian.variance.shape)
    elif not isinstance(variable.distribution, Decision):
        yield _data(full_table(network, index))
    yield "}"


def _data(table: NDArray[np.float64]) -> str:
    return _nested([f"({row})" for row in write_rows(table)], table.shape[:-1])


def _nested(lists: list[str], shape: tuple[int, ...]) -> str:
    for size in reversed(shape):
        groups = (lists[start : start + size] for start in range(0, len(lists), size))
        lists = ["(" + "\n        ".join(group) + ")" for group in groups]
    return f"    data = {lists[0]};"
