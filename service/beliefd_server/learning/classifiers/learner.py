"""Learning a classifier, by a given method or by the one that cross-validates best."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from beliefd.errors import InvalidQueryError, QueryTooLargeError
from beliefd_server.engine import Engine
from beliefd_server.engine.ordering.uncached import NoOrders
from beliefd_server.learning.classifiers.graphs import METHODS
from beliefd_server.learning.classifiers.smoothing import pseudo_counts
from beliefd_server.learning.classifiers.table import LabelledTable, read_table
from beliefd_server.learning.dataset.dataset import Data, Dataset, Reading
from beliefd_server.learning.knowledge import Edge
from beliefd_server.learning.parameters.fitting import Fit, Fitting, fit_tables
from beliefd_server.learning.progress import Progress, Report, keep_quiet
from beliefd_server.learning.provenance import with_undirected
from beliefd_server.learning.statistics.cases import arrange, bytes_to_count
from beliefd_server.learning.structure.learner import MAX_COLUMNS
from beliefd_server.learning.structure.search import bytes_to_search
from beliefd_server.learning.validation.folds import Folds
from beliefd_server.learning.validation.metrics import log_losses
from beliefd_server.network import Network
from beliefd_server.network.quoting import quote
from beliefd_server.resources.job import Job

_FOLDS = 5
_TOLERANCE_IN_FOLDS = 1e-5  # of EM; enough to tell the methods apart


@dataclass(frozen=True, eq=False)
class Classifier:
    target: str
    method: str
    edges: list[Edge]
    log_losses: dict[str, float]
    """Cross-validated, of each method tried. Empty if there was no choice to make."""
    notes: list[str]


def learn_classifier(
    data: Data,
    reading: Reading,
    target: str,
    method: str | None,
    fitting: Fitting,
    job: Job,
    report: Report,
) -> tuple[Fit, Classifier]:
    """With no `method`, each is tried."""
    if len(data) - len(reading.ignore) > MAX_COLUMNS:
        raise QueryTooLargeError(
            f"a classifier can be learned from at most {MAX_COLUMNS:,} columns"
        )
    with read_table(data, reading, target, job) as table:
        target, rows = table.dataset.names[table.target], np.flatnonzero(table.labels)
        if len(np.unique(table.labels[rows])) < 2:
            raise InvalidQueryError(f"{quote(target)} has no two different values to tell apart")
        table.dataset.require_counts()
        losses = {} if method else _cross_validate(table, rows, fitting, job, report)
        method = method or min(losses, key=losses.__getitem__)
        training = table.binned(rows, job).take(rows)
        [fit] = _fit(training, table.target, [method], fitting, job, report)
    notes = table.notes
    if unlabelled := table.dataset.rows - len(rows):
        notes = [*notes, f"Left out {unlabelled:,} of the rows, where {quote(target)} is blank."]
    edges = [(parent, each.name) for each in fit.network.variables for parent in each.parents]
    # These edges serve prediction, and say nothing of causes.
    fit = replace(fit, network=with_undirected(fit.network, edges))
    return fit, Classifier(target, method, edges, losses, notes)


def _cross_validate(
    table: LabelledTable, rows: NDArray[np.intp], fitting: Fitting, job: Job, report: Report
) -> dict[str, float]:
    stopping = replace(fitting.stopping, tolerance=_TOLERANCE_IN_FOLDS)
    fitting, totals = replace(fitting, stopping=stopping), np.zeros(len(METHODS))
    folds = Folds(table.labels[rows], min(_FOLDS, len(rows)), fitting.seed)
    for done, (kept, held_out) in enumerate(folds):
        report(Progress("fold", done, len(folds)))
        dataset = table.binned(rows[kept], job)
        training, tested = dataset.take(rows[kept]), dataset.take(rows[held_out])
        fits = _fit(training, table.target, list(METHODS), fitting, job, keep_quiet)
        totals += [_total_loss(fit.network, tested, table.target, job) for fit in fits]
    return dict(zip(METHODS, (totals / table.dataset.take(rows).cases).tolist(), strict=True))


def _fit(
    dataset: Dataset,
    target: int,
    methods: Sequence[str],
    fitting: Fitting,
    job: Job,
    report: Report,
) -> list[Fit]:
    scratch = bytes_to_count(dataset.sizes, dataset.rows) + bytes_to_search(len(dataset.sizes))
    with job.hold(scratch):
        cases = arrange(dataset.codes, dataset.sizes, dataset.weights)
        graphs = [METHODS[method](cases, target, fitting.seed, job) for method in methods]
    return [
        fit_tables(
            dataset,
            parents,
            fitting,
            job,
            report,
            prior=lambda family, counts: pseudo_counts(counts, family[0] == target),
        )
        for parents in graphs
    ]


def _total_loss(network: Network, tested: Dataset, target: int, job: Job) -> float:
    features = [at for at in range(len(tested.domains)) if at != target]
    states = np.subtract(tested.codes, 1, dtype=np.int32)
    batch = Engine(network, NoOrders()).posterior_batch(
        [tested.names[target]], features, states[features], job=job
    )
    # A row that is impossible without pseudo-counts is as wrong as can be.
    losses = log_losses(np.nan_to_num(batch.probabilities), states[target])
    return float(losses.sum() if tested.weights is None else losses @ tested.weights)
