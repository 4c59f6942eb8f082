"""Giving placeholders the tables through which readings reach the discrete engine."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from beliefd_server.engine.factors.tables import Tables, logarithms
from beliefd_server.engine.model.compiled import Model
from beliefd_server.jit.arrays import Floats, Integers


class Factor(NamedTuple):
    scope: Integers
    log_values: Floats
    """At most zero, as the logarithms of any table are."""


@dataclass(frozen=True, eq=False)
class _WithLogs(Tables):
    """A density can be too small for a plain number."""

    exact: Sequence[tuple[int, Floats]] = ()

    @cached_property
    def logs(self) -> Floats:
        logs = logarithms(self.values)
        for start, known in self.exact:
            logs[start : start + len(known)] = known
        return logs


def with_factors(model: Model, factors: Mapping[int, Factor]) -> Model:
    """For one case: each of these placeholders has a factor as its table, and is to be observed."""
    if not factors:
        return model
    tables = {at: (scope, np.exp(log_values)) for at, (scope, log_values) in factors.items()}
    model = _with_tables(model, tables)
    exact = [(int(model.graph.table_start[at]), each.log_values) for at, each in factors.items()]
    return replace(model, tables=_WithLogs(model.tables.values, exact=exact))


def with_joint_variables(model: Model, scopes: Mapping[int, Integers]) -> Model:
    """For many rows: each of these placeholders is the joint state of a scope.

    A factor that differs from row to row is then a likelihood, as batches and sequences take it.
    """
    if not scopes:
        return model
    lengths = model.graph.cardinality.copy()
    lengths[list(scopes)] = [lengths[scope].prod() for scope in scopes.values()]
    tables = {at: (scope, np.eye(lengths[at]).ravel()) for at, scope in scopes.items()}
    model, starts = _with_tables(model, tables), np.append(0, lengths.cumsum())
    # An order leaves out the variables with one state, as these were.
    whole = model.orders.whole
    order = replace(whole, variables=np.append(list(scopes), whole.variables))
    return replace(
        model,
        orders=model.orders._replace(whole=order),
        graph=model.graph._replace(cardinality=lengths, state_start=starts),
        state_start=starts.tolist(),
        blank=model.blank._replace(
            likelihoods=np.ones(starts[-1]), log_likelihoods=np.zeros(starts[-1])
        ),
    )


def _with_tables(model: Model, tables: Mapping[int, tuple[Integers, Floats]]) -> Model:
    """With new parents and a flat table for each of these variables."""
    graph, (values, at_start) = model.graph, (model.tables.values, model.tables.at_start)
    families = {at: np.append(parents, at) for at, (parents, _) in tables.items()}
    numbers = {at: table for at, (_, table) in tables.items()}
    family_start, members = _spliced(graph.family_start, graph.families, families)
    table_start, values = _spliced(graph.table_start, values, numbers)
    if at_start is not None:
        _, at_start = _spliced(graph.table_start, at_start, numbers)
    graph = graph._replace(family_start=family_start, families=members, table_start=table_start)
    return replace(model, graph=graph, tables=Tables(values, at_start), circuit=None)


def _spliced(
    starts: Integers, flat: NDArray[Any], parts: Mapping[int, NDArray[Any]]
) -> tuple[Integers, NDArray[Any]]:
    """Parts that lie end to end, with some replaced."""
    sizes, done = np.diff(starts, prepend=0), 0
    pieces: list[NDArray[Any]] = []
    for at, part in sorted(parts.items()):
        pieces += flat[starts[done] : starts[at]], part
        sizes[done := at + 1] = len(part)
    return sizes.cumsum(), np.concatenate([*pieces, flat[starts[done] :]])
