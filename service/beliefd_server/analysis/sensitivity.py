"""Which of a model's numbers a posterior depends on most."""

from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from beliefd.errors import QueryTooLargeError
from beliefd_server.engine import Engine
from beliefd_server.engine.dense.curves import Curves
from beliefd_server.engine.model.compiled import Model
from beliefd_server.engine.model.elimination import ZeroTotalError
from beliefd_server.engine.model.findings import Findings, read_findings
from beliefd_server.engine.queries.impossible_evidence import impossible
from beliefd_server.engine.queries.sensitivity import select, sensitivity_curves
from beliefd_server.engine.routing import Purpose
from beliefd_server.jit.arrays import Floats
from beliefd_server.limits import MAX_PARAMETERS_LISTED
from beliefd_server.network import Network, Table, Variable
from beliefd_server.network.names import find_state, find_variable
from beliefd_server.network.proposals import proposals_of
from beliefd_server.resources.job import Job

_NO_CURVES = Curves(np.empty(0, np.int64), np.empty(0), np.empty((0, 2, 2)))


class ParameterTable(NamedTuple):
    """An array of parameters, with axes (*parents, variable)."""

    variable: Variable
    parents: list[Variable]
    kind: str
    """One of "table", "strength" and "leak"."""
    values: Floats


class ParameterIndex:
    """Where the parameters lie among a compiled model's tables."""

    def __init__(self, model: Model) -> None:
        network = model.network
        variables = network.variables
        self.starts: list[int] = model.graph.table_start.tolist()
        self.tables = {
            index: ParameterTable(
                each,
                [variables[at] for at in network.parents[index]],
                "table",
                each.distribution.probabilities,
            )
            for index, each in enumerate(variables)
            if isinstance(each.distribution, Table)
        }
        for index, (owner, causes, values) in enumerate(proposals_of(network), len(variables)):
            parents, kind = [variables[at] for at in causes], "strength" if causes else "leak"
            self.tables[index] = ParameterTable(variables[owner], parents, kind, values)

    @cached_property
    def is_parameter(self) -> NDArray[np.bool_]:
        """For each entry. A function has none, and nor has a variable of one state."""
        tables = np.zeros(len(self.starts) - 1, np.bool_)
        tables[[at for at, each in self.tables.items() if len(each.variable.states) > 1]] = True
        return np.repeat(tables, np.diff(self.starts))

    @cached_property
    def has_constants(self) -> bool:
        return not self.is_parameter.all()

    def without(self, curves: Curves, variables: Collection[int]) -> Curves:
        """For variables whose tables `do` has replaced."""
        owners = np.searchsorted(self.starts, curves.entries, side="right") - 1
        is_kept = np.isin(owners, list(variables), invert=True)
        return select(curves, is_kept)


class Sensitivities(NamedTuple):
    target: Variable
    state: str
    posterior: float
    curves: Curves
    """The steepest first."""
    parameters: ParameterIndex


_INDEXES: WeakKeyDictionary[Network, ParameterIndex] = WeakKeyDictionary()


def sensitivity(
    engine: Engine, name: str, value: object, evidence: Findings, top: int | None, *, job: Job
) -> Sensitivities:
    """The `top` parameters, or all, by the derivative of P(name = value | evidence)."""
    model = engine.static_model(Purpose.PARAMETERS)
    variable = engine.network.variables[target := find_variable(engine.network, name)]
    state, known = find_state(variable, value), read_findings(model, evidence)
    if known.observed[target] >= 0:
        posterior = float(engine.posterior([name], evidence, job=job)[variable.name][state])
        curves = _NO_CURVES
    else:
        try:
            posterior, curves = sensitivity_curves(model, known, target, state, job)
        except ZeroTotalError:
            raise impossible(model, known, job) from None
    if (index := _INDEXES.get(engine.network)) is None:
        index = _INDEXES[engine.network] = ParameterIndex(model)
    if engine.actions:
        curves = index.without(curves, engine.actions)
    curves = _steepest(curves, index, top or _count_all(index), posterior)
    return Sensitivities(variable, variable.states[state], posterior, curves, index)


def _count_all(index: ParameterIndex) -> int:
    if (count := int(np.count_nonzero(index.is_parameter))) > MAX_PARAMETERS_LISTED:
        raise QueryTooLargeError(
            f"the model has {count:,} parameters, and an answer lists at most "
            f"{MAX_PARAMETERS_LISTED:,}; ask for the `top` few"
        )
    return count


def _steepest(curves: Curves, index: ParameterIndex, top: int, posterior: float) -> Curves:
    """Parameters that have no bearing fill any places left, with level curves."""
    keys = -np.abs(curves.slopes)
    if index.has_constants:
        keys[~index.is_parameter[curves.entries]] = np.inf
    if top < len(keys):
        kept = keys.argpartition(top)[:top]
        kept.sort()
        chosen = kept[keys[kept].argsort(kind="stable")]
    else:
        chosen = keys.argsort(kind="stable")
    if index.has_constants:
        chosen = chosen[keys[chosen] < np.inf]
    entries, slopes, ends = steepest = select(curves, chosen)
    if len(chosen) == top:
        return steepest
    is_left = index.is_parameter.copy()
    is_left[entries] = False
    idle = is_left.nonzero()[0][: top - len(chosen)]
    size = len(chosen) + len(idle)
    filled = Curves(np.concatenate([entries, idle]), np.zeros(size), np.empty((size, 2, 2)))
    filled.ends[:, 0], filled.ends[:, 1] = posterior, 1 - posterior
    filled.slopes[: len(chosen)], filled.ends[: len(chosen)] = slopes, ends
    return filled
