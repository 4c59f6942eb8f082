"""The posterior of each target, and the probability of the evidence."""

from collections.abc import Iterator, Mapping
from math import inf

import numpy as np

from beliefd_server.engine import routing
from beliefd_server.engine.circuits.circuit import circuit_marginals
from beliefd_server.engine.circuits.compiled import CompiledCircuit
from beliefd_server.engine.circuits.running import run_circuit
from beliefd_server.engine.dense.passes import backward, collect, normalise_targets
from beliefd_server.engine.model.compiled import Model
from beliefd_server.engine.model.elimination import eliminate
from beliefd_server.engine.model.evidence import Evidence
from beliefd_server.engine.model.summation import sum_slices
from beliefd_server.engine.planning.problem import FROM_LIKELIHOODS, NOTHING_KEPT, prune_and_slice
from beliefd_server.jit.arrays import Floats, Integers
from beliefd_server.resources.job import Job


class Posterior(Mapping[str, Floats]):
    """P(variable | evidence) by the target's name, in state order."""

    __slots__ = ("_state_start", "by_state", "log_evidence", "targets")

    def __init__(
        self,
        targets: Mapping[str, int],
        state_start: list[int],
        marginals: Floats,
        log_evidence: float,
    ) -> None:
        self._state_start = state_start
        self.targets = targets
        """Each one's index, by its declared name."""
        self.by_state = marginals
        """An entry for each state of the model, of which the targets' are set."""
        self.log_evidence = log_evidence
        """ln P(evidence)."""

    def __getitem__(self, name: str) -> Floats:
        index = self.targets[name]
        return self.by_state[self._state_start[index] : self._state_start[index + 1]]

    def __iter__(self) -> Iterator[str]:
        return iter(self.targets)

    def __len__(self) -> int:
        return len(self.targets)

    @property
    def variables(self) -> list[int]:
        return list(self.targets.values())

    @property
    def probabilities(self) -> Floats:
        """Every target's, end to end."""
        variables = self.variables
        if variables and variables == list(range(variables[0], variables[-1] + 1)):
            return self.by_state[
                self._state_start[variables[0]] : self._state_start[variables[-1] + 1]
            ]
        return np.concatenate([np.empty(0), *self.values()])


def marginals(model: Model, evidence: Evidence, roles: Integers, job: Job) -> tuple[Floats, float]:
    """An entry for every state, of which the targets' are set; and ln P(evidence)."""
    observed = evidence.observed
    posteriors = np.zeros(model.state_start[-1])
    route = routing.for_marginals(model, observed, roles, job)
    if isinstance(route, CompiledCircuit):
        inputs = route.sums, observed, evidence.likelihoods, roles
        log_total = run_circuit(circuit_marginals, route, inputs, posteriors, job)
        if log_total > -inf:
            return posteriors, log_total + evidence.log_scale
        posteriors[:] = 0
        problem = prune_and_slice(model.graph, observed, roles, NOTHING_KEPT, 0)
        route = routing.for_sums(model, problem, job)  # too small for plain numbers
    if isinstance(route, list):
        log_evidence, posteriors = sum_slices(model, route, evidence, job)
    else:
        with eliminate(model, route, evidence, job) as (arena, in_logs, log_evidence):
            backward(route, arena, in_logs, 1.0, job.stop)
            collect(route, arena, FROM_LIKELIHOODS, posteriors, in_logs, job.stop)
    normalise_targets(model.graph.state_start, observed, roles, posteriors)
    return posteriors, log_evidence
