"""Finding elimination orders, and sharing them between workers through a cache."""

import hashlib
import struct
import time
import zlib
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from beliefd_server.engine.ordering.greedy import HEURISTICS, greedy_order
from beliefd_server.engine.ordering.refinement import refine_order
from beliefd_server.engine.planning.problem import KEPT_STAGE, Problem
from beliefd_server.jit.arrays import Integers, Stop

PLANNER_VERSION = 1
_HEADER = struct.Struct("<d?")
_CHECKSUM = struct.Struct("<I")

NEVER_STOP = np.zeros(1, np.int32)
_NOT_WORTH_IMPROVING = 40  # entries for each axis of the problem
_SECONDS_PER_ENTRY = 1e-6  # an order serves many queries: spend about a thousand on it
HOPELESS_SIZE = 1e14  # no search gains the five orders of magnitude that would make this fit
_RESTARTS = 4
_AXES_PER_SLICE = 100_000


class OrderCache(Protocol):
    """Neither method raises: a cache that fails costs time only."""

    def load(self, key: str) -> bytes | None: ...

    def save(self, key: str, order: bytes, cost: float) -> None:
        """Keep whichever of the stored order and this one is cheaper, atomically."""


@dataclass(frozen=True)
class Order:
    variables: Integers
    size: float
    """The entries of all its maximal cliques; before refinement, perhaps a little more."""
    is_final: bool
    """Whether the search for a better one has been made, or would not pay."""


def quick_order(problem: Problem, stop: Stop = NEVER_STOP) -> Order:
    """The best of one greedy pass with each heuristic: the same on every machine."""
    best, size = greedy_order(problem, 0, np.inf, stop)
    easy = _NOT_WORTH_IMPROVING * len(problem.axes)
    for attempt in range(1, HEURISTICS if easy < size < HOPELESS_SIZE**2 else 1):
        variables, attempt_size = greedy_order(problem, attempt, size, stop)
        if attempt_size < size:
            best, size = variables, attempt_size
    return Order(best, size, is_final=size <= easy)


def improved_order(problem: Problem, order: Order, seconds: float, stop: Stop) -> Order:
    """Refine the order and a few fresh ones for half the time, and the best for the rest."""
    if order.size > HOPELESS_SIZE:
        return Order(order.variables, order.size, is_final=True)
    seconds = min(seconds, order.size * _SECONDS_PER_ENTRY)
    search = _Search(problem, stop)
    candidates = [search.refine(order, seconds / 2 / _RESTARTS)]
    for attempt in range(HEURISTICS, HEURISTICS + _RESTARTS - 1):
        variables, size = greedy_order(problem, attempt, np.inf, stop)
        candidates.append(search.refine(Order(variables, size, True), seconds / 2 / _RESTARTS))
    return search.refine(min(candidates, key=lambda candidate: candidate.size), seconds / 2)


def refined_order(problem: Problem, order: Order, seconds: float, stop: Stop) -> Order:
    """For an order that is already good, of a problem that has changed a little."""
    return _Search(problem, stop).refine(order, seconds)


class _Search:
    def __init__(self, problem: Problem, stop: Stop) -> None:
        self._problem, self._stop = problem, stop
        self._moves = 0

    def refine(self, order: Order, seconds: float) -> Order:
        """Time is this thread's own, so that a busy machine finds as good an order."""
        variables, size = order.variables, order.size
        moves = min(1 + _AXES_PER_SLICE // len(self._problem.axes), 50)
        deadline = time.thread_time() + seconds
        while time.thread_time() < deadline and not self._stop[0]:
            variables, refined = refine_order(
                self._problem, variables, self._moves, moves, self._stop
            )
            self._moves += moves
            if refined == np.inf:  # too wide to refine, and to run
                break
            size = refined
        return Order(variables, size, is_final=not self._stop[0])


class SharedOrder:
    """The cache's entry for one problem. The key is its structure, so new numbers reuse it."""

    def __init__(self, problem: Problem, cache: OrderCache | None) -> None:
        self._cache = cache
        digest = hashlib.sha256(struct.pack("<I", PLANNER_VERSION))
        axes, ends = problem.axes, problem.tensors["end_axis"]
        for part in (axes["variable"], axes["length"], ends, problem.stage):
            digest.update(np.append(part, len(part)).astype("<i8").tobytes())
        self._key = digest.hexdigest()
        present = np.flatnonzero(np.bincount(axes["variable"]))
        self._variables = present[problem.stage[present] != KEPT_STAGE]

    def load(self) -> Order | None:
        """Kernels check no bounds, so anything but a whole permutation is ignored."""
        stored = self._cache.load(self._key) if self._cache is not None else None
        if not stored or len(stored) != _HEADER.size + 4 * len(self._variables) + _CHECKSUM.size:
            return None
        body = stored[: -_CHECKSUM.size]
        variables = np.frombuffer(body, "<i4", offset=_HEADER.size).astype(np.int64)
        if stored != _sealed(body) or not np.array_equal(np.sort(variables), self._variables):
            return None
        return Order(variables, *_HEADER.unpack_from(body))

    def save(self, order: Order) -> None:
        if self._cache is not None:
            body = (
                _HEADER.pack(order.size, order.is_final) + order.variables.astype("<i4").tobytes()
            )
            # Of two equal orders, the one that ends the search must win.
            cost = order.size * (1 - 1e-9 * order.is_final)
            self._cache.save(self._key, _sealed(body), cost)


def _sealed(body: bytes) -> bytes:
    return body + _CHECKSUM.pack(zlib.crc32(body))
