"""Confidence in a graph: how often each edge returns when the cases are drawn anew (Friedman)."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from beliefd.errors import QueryTooLargeError
from beliefd_server.learning.dataset.dataset import Dataset
from beliefd_server.learning.knowledge import Edge
from beliefd_server.learning.progress import Progress, Report
from beliefd_server.resources.job import Job
from beliefd_server.resources.threads import in_parallel

MAX_RESAMPLES = 100_000

Finder = Callable[[Dataset], tuple[Iterable[Edge], Collection[Edge]]]
"""Gives a graph's edges, and those of them whose direction is arbitrary."""


class Strength(NamedTuple):
    joined: float
    """The share of the graphs that join the two."""
    directed: float
    """The share of those that point from the first to the second. An undirected edge is half."""


def bootstrap(
    dataset: Dataset, find: Finder, count: int, seed: int, job: Job, report: Report
) -> dict[Edge, Strength]:
    """For each pair that any graph joins, in alphabetical order. The cores do not change it."""
    if count > MAX_RESAMPLES:
        raise QueryTooLargeError(f"bootstrap can be at most {MAX_RESAMPLES:,}, not {count:,}")

    def learn(number: int) -> tuple[Iterable[Edge], Collection[Edge]]:
        job.check()
        return find(_resampled(dataset, np.random.default_rng([seed, number])))

    joined: Counter[Edge] = Counter()
    halves: Counter[Edge] = Counter()
    with closing(in_parallel(learn, range(count), job.memory.cores)) as graphs:
        for done, (edges, undirected) in enumerate(graphs, 1):
            for edge in edges:
                joined[pair := (min(edge), max(edge))] += 1
                halves[pair] += 1 if edge in undirected else 2 * (edge == pair)
            report(Progress("bootstrap", done, count))
    return {
        pair: Strength(times / count, halves[pair] / (2 * times))
        for pair, times in joined.most_common()
    }


def _resampled(dataset: Dataset, random: np.random.Generator) -> Dataset:
    """With weights it is cases that are drawn, and not rows."""
    if dataset.weights is None:
        return dataset.take(np.sort(random.integers(dataset.rows, size=dataset.rows)))
    drawn = random.multinomial(min(round(dataset.cases), 2**62), dataset.weights / dataset.cases)
    return replace(dataset, weights=drawn.astype(float))
