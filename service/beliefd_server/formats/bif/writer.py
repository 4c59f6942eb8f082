"""Writing BIF in bnlearn's dialect."""

import re
from collections.abc import Iterable, Iterator
from itertools import product

from beliefd_server.formats.bif.declarations import EDGES_PROPERTY
from beliefd_server.formats.common.export import require_names, require_static, write_edges
from beliefd_server.formats.common.numbers import write_rows
from beliefd_server.network import Network, Variable
from beliefd_server.network.tables import full_table

_FORBIDDEN = r'["\r\n]'
_NEEDS_QUOTES = re.compile(r"[\s,;|(){}]|//|/\*")


def write(network: Network) -> str:
    require_static(network, "BIF")
    require_names(network, "BIF", _FORBIDDEN, _FORBIDDEN)
    lines = ["network unknown {", "}"]
    for variable in network.variables:
        lines += _declaration(variable)
    for index in range(len(network.variables)):
        lines += _probability(network, index)
    return "\n".join(lines) + "\n"


def _declaration(variable: Variable) -> Iterator[str]:
    yield f"variable {_word(variable.name)} {{"
    yield f"  type discrete [ {len(variable.states)} ] {{ {_words(variable.states)} }};"
    if variable.edges:
        yield f"  {EDGES_PROPERTY} {write_edges(variable.edges)};"
    yield "}"


def _probability(network: Network, index: int) -> Iterator[str]:
    variable = network.variables[index]
    rows = write_rows(full_table(network, index), ", ")
    if variable.parents:
        yield f"probability ( {_word(variable.name)} | {_words(variable.parents)} ) {{"
        states = (map(_word, network.variables[parent].states) for parent in network.parents[index])
        for label, row in zip(product(*states), rows, strict=True):
            yield f"  ({', '.join(label)}) {row};"
    else:
        yield f"probability ( {_word(variable.name)} ) {{"
        yield f"  table {rows[0]};"
    yield "}"


def _word(name: str) -> str:
    return f'"{name}"' if _NEEDS_QUOTES.search(name) else name


def _words(names: Iterable[str]) -> str:
    return ", ".join(map(_word, names))
