"""Planning backward induction: from an order of decisions to a schedule and its cost."""

from collections.abc import Sequence
from heapq import heappop, heappush
from itertools import chain, groupby
from math import prod
from typing import Any, NamedTuple

import numpy as np

from beliefd.errors import QueryTooLargeError
from beliefd_server.engine.decisions.diagram import Diagram
from beliefd_server.engine.decisions.induction import ROUNDING
from beliefd_server.engine.decisions.relevance import OUTSET, Relevance, Requisites
from beliefd_server.engine.decisions.schedule import RUN, SLICE, STAGE, TERM, Schedule
from beliefd_server.engine.decisions.terms import term_problem
from beliefd_server.engine.ordering.policy import find_plan
from beliefd_server.engine.planning.plan import STEP, Plan
from beliefd_server.engine.planning.problem import AXIS, TENSOR
from beliefd_server.engine.planning.recycling import recycled
from beliefd_server.jit.arrays import Records
from beliefd_server.network.quoting import quote
from beliefd_server.resources.job import Cost, Job, format_bytes

_PASSES = 4  # over a stage's sums: to clear, maximise, flag and choose
_FEW_UTILITIES = 8
_SMALL_TABLE = 1024
_BEYOND_COUNTING = 1e300


class StageLabel(NamedTuple):
    """How to read a stage's policy."""

    decision: int
    known: list[int]
    first_known: int
    first_choice: int


class Induction(NamedTuple):
    """All that is known of a solution before any number is read."""

    schedule: Schedule
    order: list[int]
    """Every decision, first to last."""
    stages: list[StageLabel]
    """The open ones, first to last."""
    best_choice: int
    """Where among the policies the best option of the next decision is, if it is taken now."""
    entries: int
    """Of the workspace."""
    policy_entries: int
    cost: Cost


class _Utility(NamedTuple):
    parents: Sequence[int]
    place: int


class _Solved(NamedTuple):
    sums: _Utility
    best: _Utility
    label: StageLabel


def plan_induction(
    diagram: Diagram,
    order: list[int],
    relevance: Relevance,
    observed: Sequence[int],
    channels: int,
    job: Job,
) -> Induction:
    return _Scheduler(diagram, relevance, observed, channels, job).induction(order)


class _Scheduler:
    def __init__(
        self,
        diagram: Diagram,
        relevance: Relevance,
        observed: Sequence[int],
        channels: int,
        job: Job,
    ) -> None:
        self._diagram, self._relevance, self._observed = diagram, relevance, observed
        self._channels, self._job = channels, job
        self._rank = {variable: rank for rank, variable in enumerate(relevance.known_from)}
        self._stages: list[tuple[int, ...]] = []
        self._terms: list[tuple[int, ...]] = []
        self._runs: list[tuple[int, int]] = []
        self._slices: list[tuple[int, int, int]] = []
        self._plans: list[Plan] = []
        self._known: list[int] = []
        self._tensors = self._steps = self._axes = self._choices = self._largest = 0
        self._kept = self._entries = diagram.model.state_start[-1]
        """The end of what lasts in the workspace, and of all of it."""
        self._operations = 0.0

    def induction(self, order: list[int]) -> Induction:
        diagram, relevance = self._diagram, self._relevance
        buckets: dict[int, list[_Utility]] = {at: [] for at in range(OUTSET, len(relevance.open))}
        for variable, values in diagram.utilities.items():
            utility = _Utility(diagram.network.parents[variable], self._keep(values.size))
            buckets[relevance.stage_of(utility.parents)].append(utility)
        solved: list[_Solved] = []
        for stage, decision in reversed(list(enumerate(relevance.open))):
            solved.insert(0, self._add_stage(decision, stage, buckets[stage]))
            if stage:
                buckets[relevance.stage_of(solved[0].best.parents)].append(solved[0].best)

        rest = self._add_stage(None, OUTSET, buckets[OUTSET])
        best = now = solved[0] if solved else self._add_stage(None, OUTSET, [])
        if now.label.known:  # the next decision would wait for observations that are not in yet
            best = self._add_stage(None, OUTSET, [now.best])
            now = self._add_stage(now.label.decision, OUTSET, [now.sums])
        options = range(diagram.lengths[now.label.decision] if solved else 0)
        outputs = [rest.best.place, best.best.place, *(now.sums.place + at for at in options)]

        flags = len(self._known)  # they come first among the policies
        labels = [
            each.label._replace(first_choice=flags + each.label.first_choice) for each in solved
        ]
        schedule = self._schedule(outputs)
        schedule.stages["first_choice"] += flags
        best_choice, policy_entries = flags + now.label.first_choice, flags + self._choices
        return Induction(
            schedule, order, labels, best_choice, self._entries, policy_entries, self._cost()
        )

    def _add_stage(self, decision: int | None, stage: int, utilities: list[_Utility]) -> _Solved:
        """Without a decision, the stage only takes an expectation."""
        if len(utilities) > _FEW_UTILITIES:
            utilities = self._merged(stage, utilities)
        needs = [self._relevance.requisites(each.parents, stage) for each in utilities]
        return self._add_sum(decision, utilities, needs, is_lasting=stage <= 0)

    def _merged(self, stage: int, utilities: list[_Utility]) -> list[_Utility]:
        """Average barren variables out, last first, wherever that makes no larger table.

        Utilities along a chain then merge, where each would have had a plan as long as the chain.
        """
        diagram, relevance = self._diagram, self._relevance
        buckets: dict[int | None, list[_Utility]] = {None: []}
        pending: list[tuple[int, int]] = []

        def put(utility: _Utility) -> None:
            last = relevance.last_barren(utility.parents, stage)
            if last is not None and last not in buckets:
                heappush(pending, (-diagram.depths[last], last))
            buckets.setdefault(last, []).append(utility)

        for utility in utilities:
            put(utility)
        while pending:
            _, variable = heappop(pending)
            bucket = buckets.pop(variable)
            needs = [relevance.given_parents(variable, each.parents) for each in bucket]
            inputs = diagram.parents[variable], *(each.parents for each in bucket)
            size = diagram.entries({at for each in needs for at in each.known})
            if size <= max(_SMALL_TABLE, *map(diagram.entries, inputs)):
                put(self._add_sum(None, bucket, needs, is_lasting=False).best)
            else:
                buckets[None] += bucket
        return buckets[None]

    def _add_sum(
        self,
        decision: int | None,
        utilities: list[_Utility],
        needs: list[Requisites],
        is_lasting: bool,
    ) -> _Solved:
        """Its maxima last to the end. Its sums do if `is_lasting`, as the next decision's must."""
        diagram, lengths = self._diagram, self._diagram.lengths
        known = sorted(
            {at for each in needs for at in each.known} - {decision},
            key=lambda at: self._rank.get(at, -1),
        )
        axes = known if decision is None else [decision, *known]
        situations, count = diagram.entries(known), diagram.entries(axes)
        best, sums = _Utility(known, self._keep(situations)), _Utility(axes, self._kept)
        flags = sums.place + count
        channels = flags + count // 8 + 1
        if is_lasting:
            self._keep(count)
        label = StageLabel(
            -1 if decision is None else decision, known, len(self._known), self._choices
        )
        self._known += (lengths[at] for at in known)
        self._choices += situations
        self._spend(label, channels, count, count * (_PASSES + len(utilities)))

        first_term = len(self._terms)
        for utility, requisites in zip(utilities, needs, strict=True):
            self._add_term(label, utility, requisites, axes, channels)
        places = sums.place, best.place, flags, channels
        bounds = first_term, len(self._terms), label.first_known, len(self._known)
        self._stages.append((count // situations, situations, *places, *bounds, label.first_choice))
        return _Solved(sums, best, label)

    def _add_term(
        self,
        label: StageLabel,
        utility: _Utility,
        needs: Requisites,
        axes: list[int],
        channels: int,
    ) -> None:
        diagram, lengths = self._diagram, self._diagram.lengths
        kept = [at for at in axes if at in needs.known]
        problem, slices = term_problem(
            diagram, self._observed, needs, kept, utility.parents, self._channels, channels
        )
        plan = recycled(find_plan(problem, diagram.model.orders, self._job))
        size = diagram.entries(utility.parents)
        arena = (channels + self._channels * size + 7) & -8
        self._spend(label, arena + plan.entries, plan.largest_table, plan.operations)

        result = arena + int(plan.tensors[plan.result]["values"])
        places = utility.place, size, arena, result, diagram.entries(kept)
        firsts = self._tensors, self._steps, self._axes, len(self._runs)
        self._slices += ((self._tensors + tensor, at, stride) for tensor, at, stride in slices)
        self._runs += _runs([(lengths[at], at in needs.known) for at in axes if lengths[at] > 1])
        self._plans.append(plan)
        self._tensors += len(plan.tensors)
        self._steps += len(plan.steps)
        self._axes += len(plan.axes)
        ends = self._tensors, self._steps, self._axes, len(self._runs)
        self._terms.append((*places, *chain.from_iterable(zip(firsts, ends, strict=True))))

    def _keep(self, entries: int) -> int:
        self._kept += entries
        return self._kept - entries

    def _spend(self, label: StageLabel, end: int, largest: int, operations: float) -> None:
        """Refuse as soon as the workspace is too large, so that a refusal is quick."""
        self._job.check()
        self._entries, self._largest = max(self._entries, end), max(self._largest, largest)
        self._operations += min(operations, _BEYOND_COUNTING)
        if not self._job.fits(cost := self._cost()):
            cause = "the chance variables are too tangled"
            if label.known and label.decision >= 0:
                name = quote(self._diagram.name(label.decision))
                cause = f"{name} depends on {len(label.known):,} observations and earlier decisions"
            raise QueryTooLargeError(
                f"the best strategy needs at least {format_bytes(cost.bytes)} of memory, and the "
                f"limit is {format_bytes(self._job.memory.limit)}: {cause}; give more evidence or "
                "decisions already taken, or raise the server's --query-memory"
            )

    def _cost(self) -> Cost:
        plans = (
            TENSOR.itemsize * self._tensors
            + STEP.itemsize * self._steps
            + AXIS.itemsize * self._axes
        )
        size = 8 * self._entries + 2 * self._choices + plans
        return Cost(self._operations, *(min(n, _BEYOND_COUNTING) for n in (size, self._largest)))

    def _schedule(self, outputs: list[int]) -> Schedule:
        return Schedule(
            stages=np.array(self._stages, STAGE),
            terms=np.array(self._terms, TERM),
            runs=np.array(self._runs, RUN),
            slices=np.array(self._slices, SLICE),
            known=np.array(self._known, np.int64),
            tensors=_joined([plan.tensors for plan in self._plans], TENSOR),
            steps=_joined([plan.steps for plan in self._plans], STEP),
            axes=_joined([plan.axes for plan in self._plans], AXIS),
            outputs=np.array(outputs, np.int64),
            worths=self._diagram.worths,
            channels=self._channels,
            tie=ROUNDING * self._diagram.finest_worth,
        )


def _runs(axes: list[tuple[int, bool]]) -> list[tuple[int, int]]:
    """From each axis's length, and whether the term has it."""
    runs, stride = [], 1
    for is_present, group in groupby(reversed(axes), key=lambda axis: axis[1]):
        length = prod(length for length, _ in group)
        runs.append((length, stride * is_present))
        stride *= length if is_present else 1
    return runs[::-1] or [(1, 0)]


def _joined(parts: list[Records], dtype: np.dtype[Any]) -> Records:
    """As bytes: numpy would compare the fields of every part, for longer than planning takes."""
    return np.frombuffer(bytearray().join(part.tobytes() for part in parts), dtype)
