"""The PC-stable algorithm, which learns a graph from conditional independence tests."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from beliefd.errors import InvalidQueryError
from beliefd_server.jit.arrays import Integers
from beliefd_server.learning.counting import MAX_CELLS, Cases
from beliefd_server.learning.knowledge import Rules
from beliefd_server.learning.progress import Report
from beliefd_server.learning.statistics import independence
from beliefd_server.learning.statistics.independence import Statistic
from beliefd_server.learning.structure.pdag import Collider, Pdag
from beliefd_server.learning.structure.skeleton import (
    Skeleton,
    Test,
    find_skeleton,
    separate,
    subsets,
)
from beliefd_server.resources.job import Job


@dataclass(frozen=True)
class Pc:
    statistic: Statistic = "g2"
    alpha: float = 0.01
    """An edge goes when a test's p-value is above this."""
    max_given: int | None = None
    """The largest set to condition on."""

    def __post_init__(self) -> None:
        if not 0 < self.alpha < 1:
            raise InvalidQueryError(f"alpha must be between 0 and 1, not {self.alpha}")


def find_pdag(
    test: Test, rules: Rules, options: Pc, report: Report, is_mixed: bool = False
) -> tuple[Skeleton, Pdag]:
    skeleton = find_skeleton(test, rules, options.alpha, options.max_given, report, is_mixed)
    pdag = Pdag(skeleton.adjacent, rules)
    pdag.orient(_colliders(test, skeleton, options))
    return skeleton, pdag


def statistical_test(cases: Cases, statistic: Statistic, job: Job) -> Test:
    """A conditional test whose table is too large, or too thinly filled, removes no edge."""

    def test(tests: Integers) -> NDArray[np.float64]:
        p_values = np.full(len(tests), np.nan)
        is_run = cases.sizes[tests].prod(axis=1, dtype=float) <= MAX_CELLS
        outcomes = independence.run(cases, tests[is_run], statistic, job)
        is_marginal = tests.shape[1] == 2
        p_values[is_run] = np.where(outcomes.are_reliable | is_marginal, outcomes.p_values, np.nan)
        return p_values

    return test


def _colliders(test: Test, skeleton: Skeleton, options: Pc) -> list[Collider]:
    """The unshielded triples whose middle does not help to separate the ends, surest first."""
    neighbours = {at: np.flatnonzero(line).tolist() for at, line in enumerate(skeleton.adjacent)}
    triples = [
        (x, middle, y)
        for middle, around in neighbours.items()
        for x, y in combinations(around, 2)
        if not skeleton.adjacent[x, y]
    ]
    # A pair that the user forbade was never tested, but what separates it still orients others.
    largest = max(skeleton.largest_given, 3) if options.max_given is None else options.max_given
    for size in range(1, min(largest, len(neighbours)) + 1):
        untested = {(x, y) for x, _, y in triples if skeleton.given(x, y) is None}
        if not untested:
            break
        candidates = {pair: subsets(neighbours, pair, size) for pair in sorted(untested)}
        skeleton.separators.update(separate(test, candidates, options.alpha))
    by_size = defaultdict(list)
    for x, middle, y in triples:
        if (given := skeleton.given(x, y)) is not None and middle not in given:
            by_size[len(given)].append((*given, middle, x, y))
    # Conditioning on a true collider makes its parents depend on each other.
    ranked = sorted(
        (p_value, (x, middle, y))
        for tests in by_size.values()
        for p_value, (*_, middle, x, y) in zip(
            np.nan_to_num(test(np.array(tests, np.int64)), nan=options.alpha), tests, strict=True
        )
    )
    return [collider for p_value, collider in ranked if p_value <= options.alpha]
