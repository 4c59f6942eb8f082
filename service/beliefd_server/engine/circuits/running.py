"""Running a circuit's kernel within a job's budget."""

from collections.abc import Callable
from typing import Any

import numpy as np

from beliefd_server.engine.circuits.compiled import CompiledCircuit
from beliefd_server.engine.planning.cost import is_slight
from beliefd_server.jit.arrays import Floats, Integers
from beliefd_server.jit.compiler import entry_point
from beliefd_server.resources.job import Job

_entry_points: dict[Callable[..., float], Callable[..., float]] = {}


def run_circuit(
    query: Callable[..., float],
    circuit: CompiledCircuit,
    inputs: tuple[Floats, Integers, Floats, Integers],
    answer: Any,
    job: Job,
) -> float:
    if not is_slight(circuit.cost):
        with job.lease(circuit.cost) as arena:
            return query(circuit.arrays, *inputs, arena, answer)
    priors, observed, likelihoods, roles = inputs
    call, arena = _entry_points.get(query, query), np.empty(circuit.entries)
    total = call(circuit.arrays, priors, observed, likelihoods, roles, arena, answer)
    if call is query:
        _entry_points[query] = entry_point(query)
    return total
