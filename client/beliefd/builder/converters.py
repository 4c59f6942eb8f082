"""Reading other libraries' models through their methods, without importing them."""

from collections.abc import Iterator
from math import inf
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from beliefd.errors import InvalidModelError


class Converted(NamedTuple):
    name: str
    states: list[Any]
    parents: list[str]
    table: NDArray[np.float64]
    """With axes (*parents, variable)."""
    edges: list[float] | None = None


def pgmpy_variables(model: Any) -> Iterator[Converted]:
    if not hasattr(model, "cpds") or hasattr(model, "get_inter_edges"):
        raise _wrong_kind(model, "a pgmpy DiscreteBayesianNetwork")
    cpds = {cpd.variable: cpd for cpd in model.cpds}
    for node in model.nodes():
        if not hasattr(cpds.get(node), "state_names"):
            raise InvalidModelError(f"variable {node!r} has no discrete table (TabularCPD)")
    for node in model.nodes():
        cpd = cpds[node]
        parents = cpd.variables[1:]
        if set(parents) != set(model.predecessors(node)):
            raise InvalidModelError(
                f"variable {node!r}: its table and the graph name other parents"
            )
        table = np.moveaxis(np.asarray(cpd.values, np.float64), 0, -1)
        for axis, parent in enumerate(parents):
            # Each table has its own order of its parents' states.
            own, declared = list(cpd.state_names[parent]), cpds[parent].state_names[parent]
            if set(own) != set(declared):
                raise InvalidModelError(
                    f"variable {node!r}: its table gives {parent!r} the states {own}, "
                    f"but that variable's own table has {list(declared)}"
                )
            table = table.take([own.index(state) for state in declared], axis)
        yield Converted(str(node), list(cpd.state_names[node]), list(map(str, parents)), table)


def pyagrum_variables(bn: Any) -> Iterator[Converted]:
    if not hasattr(bn, "cpt") or hasattr(bn, "isDecisionNode"):
        raise _wrong_kind(bn, "a pyAgrum BayesNet")
    for node in sorted(bn.nodes()):
        # Noisy and aggregator nodes hold no table until they are copied: toarray() reads garbage.
        variable, cpt = bn.variable(node), bn.cpt(node).reorganize(list(bn.cpt(node).names))
        # An array's axes are the table's variables in reverse, so the child comes last.
        parents = list(reversed(cpt.names[1:]))
        labels = list(variable.labels())
        yield Converted(variable.name(), labels, parents, np.array(cpt.toarray()), _edges(variable))


def _edges(variable: Any) -> list[float] | None:
    if not variable.stype().startswith("Discretized"):
        return None
    intervals = variable.asDiscretizedVar()
    ticks = list(intervals.ticks())
    return [-inf, *ticks[1:-1], inf] if intervals.isEmpirical() else ticks


def _wrong_kind(model: object, expected: str) -> InvalidModelError:
    return InvalidModelError(f"expected {expected}, but got a {type(model).__name__}")
