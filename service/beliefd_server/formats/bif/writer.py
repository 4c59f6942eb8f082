"""Writing BIF in bnlearn's dialect."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from beliefd_server.formats.bif.declarations import EDGES_PROPERTY, EXTRAS_PROPERTY
from beliefd_server.formats.bif.padding import padded
from beliefd_server.formats.common.export import require_static, write_edges
from beliefd_server.formats.common.identifiers import Spelling, with_identifiers
from beliefd_server.formats.common.numbers import write_rows
from beliefd_server.network import Network, Variable
from beliefd_server.network.tables import full_table

_WORD = r"[A-Za-z_][A-Za-z0-9_.-]*"
# What both pyAgrum and pgmpy read. Neither takes a name in quotes.
_SPELLING = Spelling(
    variables=_WORD,
    states=rf"{_WORD}|-?[0-9]+",
    keywords=r"^(?:network|variable|probability|property|type|discrete|default|table)$",
)


def write(network: Network) -> str:
    require_static(network, "BIF")
    network, extras = with_identifiers(network, _SPELLING)
    lines = ["network unknown {", "}"]
    edges, network = [variable.edges for variable in network.variables], padded(network)
    for variable, own in zip(network.variables, edges, strict=True):
        lines += _declaration(replace(variable, edges=own), extras.get(variable.name))
    for index in range(len(network.variables)):
        lines += _probability(network, index)
    return "\n".join(lines) + "\n"


def _declaration(variable: Variable, extras: str | None) -> Iterator[str]:
    yield f"variable {variable.name} {{"
    yield f"  type discrete [ {len(variable.states)} ] {{ {', '.join(variable.states)} }};"
    if variable.edges:
        yield f"  {EDGES_PROPERTY} {write_edges(variable.edges)};"
    if extras:
        yield f'  {EXTRAS_PROPERTY} "{extras}";'
    yield "}"


def _probability(network: Network, index: int) -> Iterator[str]:
    variable = network.variables[index]
    rows = write_rows(full_table(network, index), ", ")
    if variable.parents:
        yield f"probability ( {variable.name} | {', '.join(variable.parents)} ) {{"
        states = (network.variables[parent].states for parent in network.parents[index])
        for label, row in zip(product(*states), rows, strict=True):
            yield f"  ({', '.join(label)}) {row};"
    else:
        yield f"probability ( {variable.name} ) {{"
        yield f"  table {rows[0]};"
    yield "}"
