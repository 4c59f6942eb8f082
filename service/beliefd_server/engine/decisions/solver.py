"""The best strategy for an influence diagram, with nothing forgotten."""

import math
import sys
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, compress
from threading import Lock
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beliefd.errors import InvalidQueryError
from beliefd_server.engine.decisions.diagram import Diagram
from beliefd_server.engine.decisions.induction import induct
from beliefd_server.engine.decisions.relevance import Relevance
from beliefd_server.engine.decisions.schedule import ALL_CHANNELS, PLAIN_CHANNELS
from beliefd_server.engine.decisions.scheduling import Induction, plan_induction
from beliefd_server.engine.decisions.sequencing import Sequencing, unordered
from beliefd_server.engine.model.compiled import Model
from beliefd_server.engine.model.elimination import ZeroTotalError
from beliefd_server.engine.model.evidence import Evidence
from beliefd_server.engine.planning.cost import is_slight
from beliefd_server.engine.planning.problem import FREE
from beliefd_server.engine.queries.impossible_evidence import impossible
from beliefd_server.engine.queries.marginals import marginals
from beliefd_server.jit.arrays import Floats
from beliefd_server.network.quoting import quote
from beliefd_server.resources.job import Cost, Job

# With P(evidence) above this, a situation that underflows is too rare to change any digit.
_LOG_SMALLEST_TRUSTED = math.log(1e-100)
_SAME_WORTH = 1e-9
_MOST_KEPT_BYTES = 2**22

Peek = tuple[int, tuple[int, ...]]
"""A decision, and variables that are observed before it although the diagram does not say so."""


class Policy(NamedTuple):
    known: list[int]
    """The observations and earlier decisions that matter."""
    choices: NDArray[np.uint16]
    """The best option, with an axis for each."""


class Solution(NamedTuple):
    diagram: Diagram
    induction: Induction
    values: Floats
    packed_policies: NDArray[np.uint16]

    @property
    def expected_utility(self) -> float:
        return float(self.values[0])

    @property
    def decision(self) -> int | None:
        """The next one, if any is open."""
        return self.induction.stages[0].decision if self.induction.stages else None

    @property
    def options(self) -> Floats:
        """The expected utility of taking each option now, and following the best policy after."""
        return self.values[1:]

    @property
    def best(self) -> int | None:
        """The first of the best of `options`, unless each is forbidden."""
        best = int(self.packed_policies[self.induction.best_choice])
        return best if self.induction.stages and self.values[1 + best] > -np.inf else None

    def policies(self) -> dict[int, Policy]:
        """By open decision, first to last."""
        packed, policies = self.packed_policies, {}
        for decision, known, first_known, first_choice in self.induction.stages:
            matter = list(compress(known, packed[first_known : first_known + len(known)]))
            shape = [self.diagram.lengths[variable] for variable in matter]
            choices = packed[first_choice : first_choice + math.prod(shape)]
            policies[decision] = Policy(matter, choices.reshape(shape))
        return policies


class Solver:
    """Solves one diagram, from any number of threads. It keeps its latest schedules."""

    def __init__(self, model: Model) -> None:
        self.diagram = Diagram(model)
        self.nbytes = 0
        """Of the schedules."""
        self._inductions: dict[object, list[Induction]] = {}
        self._no_targets, self._lock = model.roles(), Lock()

    def solve(self, evidence: Evidence, job: Job, peek: Peek | None = None) -> Solution:
        model = self.diagram.model
        if evidence is model.blank:
            pattern, in_logs = None, False
        else:
            pattern, in_logs = (
                np.minimum(evidence.observed, 0).tobytes(),
                self._is_faint(evidence, job),
            )
        key = pattern, in_logs, peek
        inductions = self._inductions.get(key) or self._keep(
            key, self._plan(evidence, in_logs, peek, job)
        )
        solution = self._run(inductions[0], evidence, in_logs, job)
        for rival in inductions[1:]:
            self._compare(solution, self._run(rival, evidence, in_logs, job))
        if solution.values[0] == -math.inf:
            raise InvalidQueryError(
                "the evidence and the decisions taken leave no strategy but those that risk an "
                "outcome which a utility forbids"
            )
        return solution

    def cost(self, evidence: Evidence, job: Job) -> Cost:
        """Of solving under such evidence, in every order that needs it."""
        costs = [each.cost for each in self._plan(evidence, False, None, job)]
        largest = max(costs, key=lambda cost: cost.bytes)
        return replace(largest, operations=sum(cost.operations for cost in costs))

    def _is_faint(self, evidence: Evidence, job: Job) -> bool:
        """Whether the evidence is too improbable for plain numbers. It must be possible."""
        model = self.diagram.model
        try:
            _, log_evidence = marginals(model, evidence, self._no_targets, job)
        except ZeroTotalError:
            raise impossible(model, evidence, job) from None
        return log_evidence - evidence.log_scale < _LOG_SMALLEST_TRUSTED

    def _run(self, induction: Induction, evidence: Evidence, in_logs: bool, job: Job) -> Solution:
        tables, cost = self.diagram.model.tables, induction.cost
        if in_logs:
            numbers = tables.logs, evidence.observed, evidence.log_likelihoods, True
        else:
            numbers = tables.values, evidence.observed, evidence.likelihoods, False
        policies = np.empty(induction.policy_entries, np.uint16)
        if is_slight(cost):
            values = induct(
                induction.schedule, np.empty(induction.entries), *numbers, policies, job.stop
            )
            job.check()
        else:
            with job.lease(cost) as space:
                values = induct(induction.schedule, space, *numbers, policies, job.stop)
        return Solution(self.diagram, induction, values, policies)

    def _plan(
        self, evidence: Evidence, in_logs: bool, peek: Peek | None, job: Job
    ) -> list[Induction]:
        """One for the decisions' order, and one for each other order that might be worth more."""
        diagram, observed = self.diagram, evidence.observed.tolist()
        informed = {decision: diagram.network.parents[decision] for decision in diagram.decisions}
        if peek:
            informed[peek[0]] += peek[1]
        sequencing = Sequencing(diagram, informed, [state >= 0 for state in observed])
        channels = ALL_CHANNELS if in_logs or diagram.forbids else PLAIN_CHANNELS
        inductions = []
        for order in chain([sequencing.order], sequencing.rivals()):
            relevance = Relevance(diagram, order, informed, observed)
            self._refuse_consequences(relevance, observed)
            inductions.append(plan_induction(diagram, order, relevance, observed, channels, job))
        return inductions

    def _keep(self, key: object, inductions: list[Induction]) -> list[Induction]:
        arrays = (
            part for each in inductions for part in each.schedule if part is not self.diagram.worths
        )
        size = sum(sys.getsizeof(array) + getattr(array, "nbytes", 0) for array in arrays)
        with self._lock:
            if self.nbytes + size > _MOST_KEPT_BYTES:
                self._inductions, self.nbytes = {}, 0
            self._inductions[key] = inductions
            self.nbytes += size
        return inductions

    def _refuse_consequences(self, relevance: Relevance, observed: Sequence[int]) -> None:
        """Evidence from after a decision would let the decision maker see the future."""
        diagram = self.diagram
        for variable, stage in relevance.last_cause.items():
            if observed[variable] == FREE or variable >= len(diagram.network.variables):
                continue
            name, decision = (
                quote(diagram.name(variable)),
                quote(diagram.name(relevance.open[stage])),
            )
            if variable == relevance.open[stage]:
                raise not_one_option(diagram.name(variable))
            raise InvalidQueryError(
                f"{name} is a consequence of the decision {decision}, which is still open; "
                f"add the option taken for {decision} to the evidence, or leave {name} out"
            )

    def _compare(self, solution: Solution, rival: Solution) -> None:
        own, other = solution.expected_utility, rival.expected_utility
        least = _SAME_WORTH * self.diagram.finest_worth
        if not math.isclose(own, other, rel_tol=_SAME_WORTH, abs_tol=least):
            pairs = zip(solution.induction.order, rival.induction.order, strict=True)
            pair = next(pair for pair in pairs if pair[0] != pair[1])
            finding = f"it matters: the expected utility is {own:.10g} or {other:.10g}"
            raise unordered(self.diagram, pair, finding)


def fingerprint(policies: Mapping[int, Policy]) -> Hashable:
    """Equal for equal policies."""
    return tuple((at, *each.known, each.choices.tobytes()) for at, each in policies.items())


def not_one_option(decision: str) -> InvalidQueryError:
    return InvalidQueryError(
        f"{quote(decision)} is a decision, so its evidence must be the one option that was taken"
    )
