"""How well each of several models explains the same rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np

from beliefd.errors import InvalidQueryError
from beliefd.text.intervals import edges_of
from beliefd_server.data.matching import Names
from beliefd_server.engine import Engine
from beliefd_server.engine.continuous.rows import RowEvidence
from beliefd_server.engine.mixed_batch import posterior_rows
from beliefd_server.learning.dataset.dataset import Data, Dataset, Reading, read_dataset_for
from beliefd_server.learning.dataset.merging import bytes_to_merge, distinct_rows
from beliefd_server.learning.parameters.expectation import raise_failure
from beliefd_server.learning.parameters.fitting import bic
from beliefd_server.network.description import describe
from beliefd_server.network.quoting import listing, quote
from beliefd_server.network.static import require_static
from beliefd_server.network.types import CONTINUOUS
from beliefd_server.resources.job import Job

Cuts = dict[str, frozenset[float] | None]
"""For each column that a model uses, where it divides the column's numbers. None keeps them."""


@dataclass(frozen=True)
class Score:
    log_likelihood: float
    bic: float
    free_parameters: int
    rows: int
    impossible_rows: int


def compare(
    models: Sequence[tuple[str, Engine]], data: Data, reading: Reading, job: Job
) -> list[Score]:
    scores, first_cuts = [], None
    for name, engine in models:
        require_static(engine.network, CONTINUOUS)
        with read_dataset_for(engine.network, data, reading, job) as dataset:
            cuts = _cuts(dataset, Names.of(data))
            first_cuts = first_cuts or cuts
            _refuse_different_events(models[0][0], first_cuts, name, cuts)
            with job.hold(bytes_to_merge(dataset)):
                scores.append(_score(engine, dataset, job))
    return scores


def _score(engine: Engine, dataset: Dataset, job: Job) -> Score:
    columns = [
        at for at in np.flatnonzero(~dataset.is_hidden).tolist() if dataset.domains[at].states
    ]
    distinct = distinct_rows(dataset)
    total, impossible = 0.0, 0
    for rows, states in distinct.chunks():
        readings = {at: line[distinct.first_rows[rows]] for at, line in dataset.readings.items()}
        evidence = RowEvidence(columns, states[columns], np.empty(0), readings)
        found = posterior_rows(engine, [], evidence, job)
        raise_failure(found)
        total += float(np.sum(distinct.weights[rows] * found.log_evidence))
        impossible += ceil(distinct.weights[rows][np.isneginf(found.log_evidence)].sum())
    parameters = describe(engine.network).free_parameters
    return Score(total, bic(total, parameters, dataset.cases), parameters, dataset.rows, impossible)


def _cuts(dataset: Dataset, columns: Names) -> Cuts:
    places = {each: dataset.names.match(each) for each in set(columns) - set(dataset.ignored)}
    domains = {column: dataset.domains[at] for column, at in places.items() if at is not None}
    return {
        column: frozenset((domain.edges or edges_of(domain.states) or ())[1:-1])
        if domain.states
        else None
        for column, domain in domains.items()
    }


def _refuse_different_events(one: str, ours: Cuts, other: str, theirs: Cuts) -> None:
    """A model that predicts less of the data would win for that reason alone."""
    differing = {name for name, _ in ours.items() ^ theirs.items()}
    if differing:
        raise InvalidQueryError(
            f"{quote(one)} and {quote(other)} cannot be compared on {listing(sorted(differing))}, "
            "which one of them lacks or bins differently; leave these out with ignore= (--ignore)"
        )
