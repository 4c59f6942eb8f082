"""Running a heavy query's schedule within its job: slice by slice, giving way to other queries."""

import math
import time
from collections.abc import Iterator
from functools import reduce

import numpy as np

from beliefd.errors import QueryTooLargeError
from beliefd_server.engine.model.compiled import Model
from beliefd_server.engine.model.elimination import ZeroTotalError
from beliefd_server.engine.model.evidence import Evidence
from beliefd_server.engine.planning.plan import NO_TENSOR
from beliefd_server.engine.scheduling.helpers import helped
from beliefd_server.engine.scheduling.running import SliceRunner, Sum
from beliefd_server.engine.scheduling.schedule import Schedule
from beliefd_server.resources.job import Job, format_bytes, format_seconds

LONGEST_SECONDS = 600.0
"""What a call without a deadline may be predicted to take."""

_TRIAL_SECONDS = 1.0
_SURELY_LATE = 2.0  # times the time that is left


def sum_slices(model: Model, schedules: list[Schedule], evidence: Evidence, job: Job) -> Sum:
    """Each schedule is for an unconnected part. If one has a result, it is the first."""
    log_total, posterior = evidence.log_scale, np.empty(0)
    for schedule in schedules:
        part = reduce(_add, _run_slices(model, schedule, evidence, job))
        if part.log_total == -math.inf:
            raise ZeroTotalError
        log_total += part.log_total
        if schedule is schedules[0]:
            posterior = part.posterior
        elif schedules[0].plan.result == NO_TENSOR:
            posterior += part.posterior
    return Sum(log_total, posterior)


def seconds_allowed(job: Job) -> float:
    return LONGEST_SECONDS if job.deadline == math.inf else job.deadline - time.monotonic()


def too_slow(seconds: float, job: Job) -> QueryTooLargeError:
    allowed = "a call without a timeout may take" if job.deadline == math.inf else "the call has"
    return QueryTooLargeError(
        f"the exact answer would take about {format_seconds(seconds)} within the memory limit of "
        f"{format_bytes(job.memory.limit)}, and {allowed} {format_seconds(seconds_allowed(job))}; "
        "give a longer timeout, ask for fewer targets, observe more variables, or raise the "
        "server's --query-memory; a posterior can also be estimated, with "
        'method="sampling"'
    )


def _run_slices(model: Model, schedule: Schedule, evidence: Evidence, job: Job) -> Iterator[Sum]:
    """The lease is given back between slices whenever another query is waiting."""
    number, done, spent, in_logs = schedule.slices.number, 0, 0.0, False
    all_shifts = schedule.slices.shifts(len(schedule.plan.tensors))
    while done < number:
        with job.lease(schedule.cost) as arena:
            runner = SliceRunner(schedule, arena, job.stop)
            with helped(runner.crew, schedule, job):
                for shifts in all_shifts:
                    start, part = time.monotonic(), None
                    if not in_logs:
                        part = runner.run(shifts, model.tables.values, evidence.likelihoods, False)
                    if part is None:
                        in_logs = True
                        part = runner.run(shifts, model.tables.logs, evidence.log_likelihoods, True)
                    job.check()
                    assert part is not None
                    yield part
                    done, spent = done + 1, spent + time.monotonic() - start
                    _check_pace(spent, spent / done * (number - done), job)
                    if job.memory.queued:
                        break


def _check_pace(spent: float, remaining: float, job: Job) -> None:
    """The machine may be much slower than predicted. Saying so early leaves time to sample."""
    if spent > _TRIAL_SECONDS and remaining > _SURELY_LATE * (job.deadline - time.monotonic()) > 0:
        raise too_slow(spent + remaining, job)


def _add(total: Sum, part: Sum) -> Sum:
    """Mix two posteriors by their totals. Both arrays are spent."""
    if -math.inf in (total.log_total, part.log_total):
        return max(total, part, key=lambda each: each.log_total)
    log_total = float(np.logaddexp(total.log_total, part.log_total))
    for each in total, part:
        np.multiply(each.posterior, math.exp(each.log_total - log_total), out=each.posterior)
    return Sum(log_total, np.add(total.posterior, part.posterior, out=total.posterior))
