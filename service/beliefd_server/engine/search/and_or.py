"""Searching under mini-bucket bounds, with larger tables and more patience at each attempt."""

import math
from collections.abc import Iterator
from functools import partial

from beliefd_server.engine.minibuckets.bounds import Numbers, fill_buckets
from beliefd_server.engine.minibuckets.layout import Buckets, lay_out_buckets
from beliefd_server.engine.planning.problem import Problem
from beliefd_server.engine.search.branch_and_bound import GAVE_UP, MEMO, rank_by_search
from beliefd_server.engine.search.map_query import Attempt, MapQuery, Ranked
from beliefd_server.resources.job import Cost, Job

_FIRST_TABLE = 4096
_TABLE_GROWTH = 8
_EFFORT_GROWTH = 2.5
_PER_STEP = 60.0  # nanoseconds
_MOST_MEMOS = 2**21


def bounded_attempts(question: MapQuery, problem: Problem) -> Iterator[Attempt]:
    """Sums are never split, so this suits problems in which they are few or narrow."""
    order, job = question.model.order.variables, question.job
    most_entries, effort = _FIRST_TABLE, 0.0
    while most_entries:
        layout = lay_out_buckets(problem, order, most_entries, False, job.stop)
        job.check()
        if 8 * layout.entries + MEMO.itemsize > _room(job):
            most_entries //= _TABLE_GROWTH
            continue
        effort = max(2 * layout.effort, _EFFORT_GROWTH * effort)
        yield Attempt(effort, partial(_search, question, layout, effort))
        most_entries *= _TABLE_GROWTH


def _room(job: Job) -> int:
    return job.memory.limit - job.memory.held_around(job)


def _search(question: MapQuery, layout: Buckets, effort: float) -> Ranked | None:
    model, evidence, _, _, job = question
    steps = int((effort - layout.effort) / _PER_STEP)
    room = (_room(job) - 8 * layout.entries) // MEMO.itemsize
    slots = 1 << min(2 * steps + 1, room, _MOST_MEMOS).bit_length() - 1
    size = 8 * layout.entries + slots * MEMO.itemsize
    states, losses = question.blank()
    with job.lease(Cost(effort, size, layout.largest_table)) as arena:
        numbers = Numbers(model.log_tables, evidence.log_weights, arena)
        log_bound = fill_buckets(layout, numbers, job.stop) + evidence.log_scale
        memos = arena[layout.entries : size // 8].view(MEMO)
        count = 0
        if log_bound > -math.inf:
            count = rank_by_search(layout, numbers, memos, steps, states, losses, job.stop)
    return None if count == GAVE_UP else Ranked(states[:count], log_bound - losses[:count])
