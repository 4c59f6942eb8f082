"""Writing Hugin's NET language."""

from collections.abc import Iterator
from math import inf

from beliefd_server.formats.common.export import (
    require_names,
    require_static,
    write_edges,
)
from beliefd_server.formats.common.numbers import write_rows
from beliefd_server.formats.common.sections import quoted
from beliefd_server.formats.hugin.annotations import write_annotations
from beliefd_server.formats.hugin.reader import EDGES_ATTRIBUTE
from beliefd_server.network import Network, Variable
from beliefd_server.network.tables import full_table

_NOT_AN_IDENTIFIER = r"^[0-9]|[^A-Za-z0-9_]"


def write(network: Network) -> str:
    require_static(network, "Hugin net")
    require_names(network, "Hugin net", _NOT_AN_IDENTIFIER, r"\x00")
    lines = ["net", "{", "    node_size = (100 40);", "}"]
    for variable, annotations in zip(network.variables, write_annotations(network), strict=True):
        lines += _node(variable, annotations)
    for index in range(len(network.variables)):
        lines += _potential(network, index)
    return "\n".join(lines) + "\n"


def _node(variable: Variable, annotations: list[str]) -> Iterator[str]:
    states = " ".join(map(quoted, variable.states))
    yield from ("", f"node {variable.name}", "{")
    yield f"    states = ({states});"
    yield from annotations
    if (edges := variable.edges) and -inf < edges[0] <= edges[-1] < inf:
        yield "    subtype = interval;"
        yield f"    state_values = ({write_edges(edges)});"
    elif edges:
        yield f'    {EDGES_ATTRIBUTE} = "{write_edges(edges)}";'
    yield "}"


def _potential(network: Network, index: int) -> Iterator[str]:
    variable, table = network.variables[index], full_table(network, index)
    lists = [f"({row})" for row in write_rows(table)]
    for size in reversed(table.shape[:-1]):
        groups = (lists[start : start + size] for start in range(0, len(lists), size))
        lists = ["(" + "\n        ".join(group) + ")" for group in groups]
    given = f" | {' '.join(variable.parents)}" if variable.parents else ""
    yield from ("", f"potential ({variable.name}{given})", "{", f"    data = {lists[0]};", "}")
