"""EM's E-step for a static network. Only a row's missing values need inference."""

from collections.abc import Sequence

import numpy as np

from beliefd.errors import ImpossibleEvidenceError, QueryTooLargeError
from beliefd_server.data.columns import row_name
from beliefd_server.engine import Engine
from beliefd_server.engine.ordering.uncached import NoOrders
from beliefd_server.engine.queries.batch import Batch
from beliefd_server.learning.dataset.dataset import Dataset
from beliefd_server.learning.dataset.merging import distinct_rows
from beliefd_server.learning.parameters.em import Expectation
from beliefd_server.learning.parameters.m_step import Array, Tables, log_likelihood
from beliefd_server.network import Network
from beliefd_server.resources.job import Job

Parents = Sequence[Sequence[int]]


class ExpectedCounts:
    """A family with no blank in any row is counted once. The others form a smaller network.

    In that network, their parents that have no open family of their own are uniform roots.
    `observed` are each family's counts in the rows that show all of it.
    """

    def __init__(self, dataset: Dataset, parents: Parents, observed: Tables, job: Job) -> None:
        self._observed, self._job = observed, job
        is_full = np.asarray(dataset.codes.all(axis=1))
        self._open = {at for at, own in enumerate(parents) if not is_full[[*own, at]].all()}
        roots = {parent for child in self._open for parent in parents[child]} - self._open
        self._members = sorted(self._open | roots)
        self._uniform = {at: uniform([dataset.sizes[at]]) for at in roots}
        self._log_uniform = -dataset.cases * float(np.log(dataset.sizes[sorted(roots)]).sum())
        self._rows = distinct_rows(dataset.select(self._members))
        variables = []
        for at in self._members:
            names = [] if at in roots else [dataset.names[parent] for parent in parents[at]]
            table = self._uniform[at] if at in roots else uniform(observed[at].shape)
            variables.append(dataset.domains[at].variable(names, table))
        self._engine = Engine(Network(variables), NoOrders())
        self._columns = np.flatnonzero(~dataset.is_hidden[self._members])

    def __call__(self, tables: Tables) -> Expectation:
        counts = list(self._observed)
        total = -self._log_uniform
        for at, table in enumerate(tables):
            if at in self._open:
                counts[at] = np.zeros_like(table)
            else:
                total += log_likelihood(counts[at], table)
        engine = self._engine.with_tables(
            [self._uniform.get(at, tables[at]) for at in self._members]
        )
        for rows, states in self._rows.chunks():
            self._job.check()
            weights = self._rows.weights[rows]
            found = engine.expected_counts(
                self._columns, states[self._columns], weights, job=self._job
            )
            raise_failure(found)
            if not (is_possible := np.isfinite(found.log_evidence)).all():
                raise impossible_row(int(self._rows.first_rows[rows][~is_possible].min()))
            total += float(np.sum(weights * found.log_evidence))
            for at, expected in zip(self._members, found.counts, strict=True):
                if at in self._open:
                    counts[at] += expected
        return Expectation(counts, total)


def raise_failure(batch: Batch) -> None:
    """Raises for a row that is too costly. An impossible one just has ln P = -inf."""
    for error in batch.errors.values():
        if isinstance(error, QueryTooLargeError):
            raise QueryTooLargeError(
                "the network is too densely connected to sum over what the data leaves blank; "
                "allow fewer parents, use fewer states, or raise the server's --query-memory"
            ) from error
        if not isinstance(error, ImpossibleEvidenceError):
            raise error


def uniform(shape: Sequence[int]) -> Array:
    return np.full(shape, 1 / shape[-1])


def impossible_row(index: int, table: str = "the fixed tables") -> ImpossibleEvidenceError:
    return ImpossibleEvidenceError(
        f"{row_name(index)} has probability zero under {table}; correct the row, or fix less"
    )
