"""Handing the densities of one case's readings to the discrete engine."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from beliefd_server.engine.factors.tables import Tables, logarithms
from beliefd_server.engine.model.compiled import Model
from beliefd_server.jit.arrays import Floats, Integers


class Factor(NamedTuple):
    placeholder: int
    """The variable that takes the factor as its table. It is to be observed."""
    scope: Integers
    log_values: Floats
    """At most zero, as the logarithms of any table are."""


@dataclass(frozen=True, eq=False)
class _WithLogs(Tables):
    """A density can be too small for a plain number."""

    exact: Sequence[tuple[int, Floats]] = field(default=())

    @cached_property
    def logs(self) -> Floats:
        logs = logarithms(self.values)
        for start, known in self.exact:
            logs[start : start + len(known)] = known
        return logs


def with_factors(model: Model, factors: Sequence[Factor]) -> Model:
    if not factors:
        return model
    graph, values = model.graph, model.tables.values
    family_start, table_start = graph.family_start.copy(), graph.table_start.copy()
    families, tables, exact, done = [], [], [], 0
    for variable, scope, log_values in sorted(factors, key=lambda factor: factor.placeholder):
        families += [graph.families[graph.family_start[done] : graph.family_start[variable]], scope]
        families.append(np.array([variable]))
        tables += [values[graph.table_start[done] : graph.table_start[variable]]]
        tables.append(np.exp(log_values))
        exact.append((int(table_start[variable]), log_values))
        done = variable + 1
        family_start[done:] += len(scope)
        table_start[done:] += len(log_values) - 1
    extended = graph._replace(
        family_start=family_start,
        families=np.concatenate([*families, graph.families[graph.family_start[done] :]]),
        table_start=table_start,
    )
    joined = np.concatenate([*tables, values[graph.table_start[done] :]])
    return replace(model, graph=extended, tables=_WithLogs(joined, exact=exact), circuit=None)
