"""Attempts at AND/OR search, each with larger mini-buckets and more time than the last."""

import math
from collections.abc import Iterator
from functools import partial

from beliefd_server.engine.dense.sources import Sources
from beliefd_server.engine.minibuckets.bounds import fill_buckets
from beliefd_server.engine.minibuckets.layout import Buckets, lay_out_buckets
from beliefd_server.engine.planning.problem import Problem
from beliefd_server.engine.search.best_so_far import BestSoFar
from beliefd_server.engine.search.branch_and_bound import GAVE_UP, MEMO, rank_by_search
from beliefd_server.engine.search.map_query import Attempt, MapQuery, Ranked
from beliefd_server.resources.job import Cost

_FIRST_TABLE = 4096
_TABLE_GROWTH = 8
_TIME_GROWTH = 2.5
_PER_STEP = 60.0  # nanoseconds
_MOST_MEMOS = 2**21


def and_or_attempts(query: MapQuery, problem: Problem, best: BestSoFar) -> Iterator[Attempt]:
    """Sums are never split, so this suits problems in which they are few or narrow."""
    order, job = query.model.orders.whole.variables, query.job
    most_entries, budget_ns = _FIRST_TABLE, 0.0
    while most_entries:
        layout = lay_out_buckets(problem, order, most_entries, False, job.stop)
        job.check()
        if 8 * layout.entries + MEMO.itemsize > job.room():
            most_entries //= _TABLE_GROWTH
            continue
        budget_ns = max(2 * layout.estimated_ns, _TIME_GROWTH * budget_ns)
        yield Attempt(budget_ns, partial(_search, query, layout, budget_ns, best))
        most_entries *= _TABLE_GROWTH


def _search(query: MapQuery, layout: Buckets, budget_ns: float, best: BestSoFar) -> Ranked | None:
    model, evidence, _, _, job = query
    steps = int((budget_ns - layout.estimated_ns) / _PER_STEP)
    room = (job.room() - 8 * layout.entries) // MEMO.itemsize
    slots = 1 << min(2 * steps + 1, room, _MOST_MEMOS).bit_length() - 1
    size = 8 * layout.entries + slots * MEMO.itemsize
    states, losses = query.blank()
    with job.lease(Cost(budget_ns, size, layout.largest_table)) as arena:
        sources = Sources(model.tables.logs, evidence.log_likelihoods, arena, True)
        log_bound = fill_buckets(layout, sources, job.stop) + evidence.log_scale
        job.check()
        best.bound(log_bound)
        memos = arena[layout.entries : size // 8].view(MEMO)
        count = 0
        if log_bound > -math.inf:
            count = rank_by_search(layout, sources, memos, steps, states, losses, job.stop)
    return None if count == GAVE_UP else Ranked(states[:count], log_bound - losses[:count])
