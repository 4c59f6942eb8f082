"""Learning a classifier, by a given method or by the one that cross-validates best."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from beliefd.errors import InvalidQueryError, QueryTooLargeError
from beliefd_server.engine import Engine
from beliefd_server.engine.ordering.uncached import NoOrders
from beliefd_server.jit.arrays import Floats
from beliefd_server.learning.classifiers.graphs import METHODS, Parents
from beliefd_server.learning.classifiers.smoothing import pseudo_counts, shrunk
from beliefd_server.learning.classifiers.table import LabelledTable, read_table
from beliefd_server.learning.dataset.dataset import Data, Dataset, Reading
from beliefd_server.learning.knowledge import Edge
from beliefd_server.learning.parameters.expectation import uniform
from beliefd_server.learning.parameters.fitting import Fit, Fitting, fit_tables
from beliefd_server.learning.parameters.m_step import MStep
from beliefd_server.learning.progress import Progress, Report
from beliefd_server.learning.provenance import with_undirected
from beliefd_server.learning.statistics.cases import bytes_to_count, cases_of
from beliefd_server.learning.structure.learner import MAX_COLUMNS
from beliefd_server.learning.structure.search import bytes_to_search
from beliefd_server.learning.validation.folds import Folds
from beliefd_server.learning.validation.metrics import log_losses
from beliefd_server.network import Network
from beliefd_server.network.quoting import quote
from beliefd_server.resources.job import Job

_FOLDS = 5
_SHRINKAGES = (0.0, 0.03, 0.1, 0.2, 0.35, 0.5, 0.65)


@dataclass(frozen=True, eq=False)
class Classifier:
    target: str
    method: str
    shrinkage: float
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
        method = method or min(losses, key=lambda each: losses[each].min())
        shrinkage = _SHRINKAGES[losses[method].argmin()] if losses else 0.0

        def prior(family: list[int], counts: Floats) -> Floats:
            smoothed = _smoothed(family, counts, table.target, fitting)
            return _shrunk(family, smoothed, table.target, shrinkage) - counts

        training = table.binned(rows, table.dataset.weights_of(rows), job).take(rows)
        [parents] = _graphs(training, table.target, [method], fitting.seed, job)
        fit = fit_tables(training, parents, fitting, job, report, prior=prior)
    notes = table.notes
    if unlabelled := table.dataset.rows - len(rows):
        notes = [*notes, f"Left out {unlabelled:,} of the rows, where {quote(target)} is blank."]
    edges = [(parent, each.name) for each in fit.network.variables for parent in each.parents]
    # These edges serve prediction, and say nothing of causes.
    fit = replace(fit, network=with_undirected(fit.network, edges))
    least = {each: float(loss.min()) for each, loss in losses.items()}
    return fit, Classifier(target, method, shrinkage, edges, least, notes)


def _cross_validate(
    table: LabelledTable, rows: NDArray[np.intp], fitting: Fitting, job: Job, report: Report
) -> dict[str, Floats]:
    """By method, the log loss at each shrinkage."""
    totals = {method: np.zeros(len(_SHRINKAGES)) for method in METHODS}
    labelled = table.dataset.take(rows)
    folds = Folds(table.labels[rows], labelled.weights, min(_FOLDS, len(rows)), fitting.seed)
    for done, parts in enumerate(folds):
        report(Progress("fold", done, len(folds)))
        dataset = table.binned(rows[parts[0].rows], parts[0].weights, job)
        training, tested = (
            replace(dataset.take(rows[it.rows]), weights=it.weights) for it in parts
        )
        graphs = _graphs(training, table.target, list(METHODS), fitting.seed, job)
        for total, parents in zip(totals.values(), graphs, strict=True):
            total += _total_losses(training, tested, parents, table.target, fitting, job)
    return {method: total / labelled.cases for method, total in totals.items()}


def _graphs(
    dataset: Dataset, target: int, methods: Sequence[str], seed: int, job: Job
) -> list[Parents]:
    with job.hold(bytes_to_count(dataset) + bytes_to_search(len(dataset.sizes))):
        cases = cases_of(dataset)
        return [METHODS[method](cases, target, seed, job) for method in methods]


def _smoothed(family: list[int], counts: Floats, target: int, fitting: Fitting) -> Floats:
    if fitting.pseudo_count is not None:
        return counts + fitting.pseudo_count
    return counts + pseudo_counts(counts, family[0] == target)


def _shrunk(family: list[int], counts: Floats, target: int, shrinkage: float) -> Floats:
    return shrunk(counts, shrinkage) if shrinkage and target in family[:-1] else counts


def _total_losses(
    training: Dataset, tested: Dataset, parents: Parents, target: int, fitting: Fitting, job: Job
) -> Floats:
    """At each shrinkage. To save EM, a table counts just the rows that show its whole family."""
    families = [[*own, child] for child, own in enumerate(parents)]
    smoothed = [_smoothed(each, training.count(each), target, fitting) for each in families]
    m_step = MStep([uniform(counts.shape) for counts in smoothed], [0.0] * len(smoothed))
    network = Network(
        domain.variable([training.names[at] for at in own], uniform(counts.shape))
        for domain, own, counts in zip(training.domains, parents, smoothed, strict=True)
    )
    engine, states = Engine(network, NoOrders()), np.subtract(tested.codes, 1, dtype=np.int32)
    features = [at for at in range(len(parents)) if at != target]
    totals = []
    for shrinkage in _SHRINKAGES:
        counts = [
            _shrunk(*pair, target, shrinkage) for pair in zip(families, smoothed, strict=True)
        ]
        batch = engine.with_tables([m_step.normalise(m_step.join(counts))]).posterior_batch(
            [tested.names[target]], features, states[features], job=job
        )
        # A row that is impossible without pseudo-counts is as wrong as can be.
        losses = log_losses(np.nan_to_num(batch.probabilities), states[target])
        totals.append(losses.sum() if tested.weights is None else losses @ tested.weights)
    return np.array(totals)
