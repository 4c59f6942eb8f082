"""Estimating the tables of a given graph: by counting, or by EM where the data has blanks."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from math import inf, log, prod

import numpy as np

from beliefd.encoding.flags import Flags
from beliefd.errors import InvalidQueryError, QueryTooLargeError
from beliefd_server import limits
from beliefd_server.learning.dataset.dataset import Dataset
from beliefd_server.learning.dataset.domains import remembering_blanks
from beliefd_server.learning.dataset.merging import bytes_to_merge
from beliefd_server.learning.parameters.em import Estimate, Stopping, maximise
from beliefd_server.learning.parameters.expectation import (
    ExpectedCounts,
    Parents,
    impossible_row,
    uniform,
)
from beliefd_server.learning.parameters.gaussian.fitting import GaussianFit
from beliefd_server.learning.parameters.m_step import Array, MStep, Tables, log_likelihood
from beliefd_server.learning.parameters.relabelling import relabelled
from beliefd_server.learning.parameters.unseen import least_weight, unseen_rows
from beliefd_server.learning.progress import Progress, Report
from beliefd_server.learning.provenance import remembering, with_unseen
from beliefd_server.network import Network, Variable
from beliefd_server.network.description import describe
from beliefd_server.network.quoting import quote
from beliefd_server.network.tables import full_table
from beliefd_server.resources.job import Cost, Job

MAX_RESTARTS = 1_000_000
_RESTARTS_WITH_HIDDEN = 9
_COPIES_OF_TABLES = 16
"""Counts, priors and EM's points, at their most."""


@dataclass(frozen=True)
class Fitting:
    pseudo_count: float | None = None
    """Added to every count. By default 1, or 0 where a model is the prior."""
    restarts: int | None = None
    """Random starts of EM beyond the first. By default 9 if a variable is hidden, or else 0."""
    seed: int = 0
    stopping: Stopping = field(default_factory=Stopping)

    def __post_init__(self) -> None:
        if not 0 <= (self.pseudo_count or 0) < 1e100:
            raise InvalidQueryError(f"pseudo_count must be 0 or more, not {self.pseudo_count}")
        if (self.restarts or 0) > MAX_RESTARTS:
            raise InvalidQueryError(f"restarts can be at most {MAX_RESTARTS:,}")

    def count_restarts(self, *, has_hidden: bool) -> int:
        if self.restarts is None:
            return _RESTARTS_WITH_HIDDEN if has_hidden else 0
        return self.restarts


@dataclass(frozen=True, eq=False)
class Beliefs:
    """What an existing model with the same graph contributes."""

    network: Network
    fixed: Collection[int] = ()
    counts: Tables | None = None
    """Those of the imaginary rows that it is worth."""
    rows: float = 0.0
    """How many those are."""


@dataclass(frozen=True, eq=False)
class Fit:
    network: Network
    estimate: Estimate
    rows: int
    cases: float
    """The rows' total weight."""
    blanks: int
    """Cells, not counting hidden variables'."""
    hidden: tuple[str, ...]
    ignored: tuple[str, ...]
    unseen: dict[int, Flags]
    """For each variable that has any: which parent configurations no row shows."""

    @property
    def bic(self) -> float:
        return bic(self.estimate.log_likelihood, describe(self.network).free_parameters, self.cases)


def bic(log_likelihood: float, free_parameters: int, cases: float) -> float:
    """On the scale of the log-likelihood: higher is better."""
    return log_likelihood - free_parameters * log(max(cases, 1)) / 2


def fit_tables(
    dataset: Dataset,
    parents: Parents,
    fitting: Fitting,
    job: Job,
    report: Report,
    beliefs: Beliefs | None = None,
    prior: Callable[[list[int], Array], Array] | None = None,
) -> Fit:
    """`prior` gives a family's pseudo-counts from its counts, in place of `fitting`'s."""
    if fitting.pseudo_count is None:
        dataset.require_counts(", or pass pseudo_count=0")
    is_discrete = [bool(domain.states) for domain in dataset.domains]
    axes = [[*(at for at in own if is_discrete[at]), child] for child, own in enumerate(parents)]
    # Among the tables, a continuous variable only holds its place.
    families = [own if is_discrete[child] else [child] for child, own in enumerate(axes)]
    blanks = dataset.codes.size - int(np.count_nonzero(dataset.codes))
    needed = 8 * _COPIES_OF_TABLES * _count_entries(dataset, parents)
    with job.hold(needed + (dataset.codes.nbytes + bytes_to_merge(dataset) if blanks else 0)):
        with job.lease(Cost(dataset.codes.size, 0)):
            observed = [dataset.count(family) for family in families]
        report(Progress("count", dataset.rows, dataset.rows))
        defaults = [
            full_table(beliefs.network, at)
            if beliefs and is_discrete[at]
            else uniform(counts.shape)
            for at, counts in enumerate(observed)
        ]
        if prior:
            m_step = MStep(defaults, list(map(prior, families, observed)))
        else:
            m_step = _m_step(defaults, fitting, beliefs)
        for at in beliefs.fixed if beliefs else ():
            _refuse_contradiction(dataset, families[at], observed[at], defaults[at])
        starts = _starts(dataset, families, observed, fitting, defaults if beliefs else None)
        gaussians = (
            None if all(is_discrete) else _gaussian_fit(dataset, parents, beliefs, defaults, job)
        )
        if gaussians:
            estimate = gaussians.estimate(
                observed, starts, m_step, fitting.stopping, fitting.seed, report
            )
            defaults = gaussians.parameters.by_variable([*defaults, *gaussians.parameters.given])
        elif blanks:
            expect = ExpectedCounts(dataset, parents, observed, job)
            estimate = maximise(expect, starts, m_step, fitting.stopping, report)
        else:
            counts = m_step.join(observed)
            tables = m_step.estimate(counts)
            estimate = Estimate(m_step.split(tables), observed, log_likelihood(counts, tables))
        if beliefs and not beliefs.counts:
            anchored = {member for at in beliefs.fixed for member in axes[at]}
            free = set(np.flatnonzero(dataset.is_hidden & is_discrete).tolist()) - anchored
            estimate = relabelled(estimate, defaults, axes, free)
        variables = _variables(dataset, parents, estimate.tables, beliefs)
        if gaussians:
            variables = gaussians.parameters.learned(variables, estimate.tables)
        hidden = tuple(dataset.names[at] for at in np.flatnonzero(dataset.is_hidden))

        def count(at: int, kept: Sequence[int]) -> Array:
            members = [axes[at][axis] for axis in kept]
            return observed[at] if members == families[at] else dataset.count(members)

        columnless = set(np.flatnonzero(dataset.is_hidden).tolist())
        least = least_weight(dataset.weights, fitting.pseudo_count)
        fixed = beliefs.fixed if beliefs else ()
        unseen = unseen_rows(axes, estimate.counts, count, columnless, fixed, least)
        variables = with_unseen(variables, unseen, _source_of_unseen(beliefs, fitting))
        return Fit(
            network=_network(variables, columnless, beliefs),
            estimate=estimate,
            rows=dataset.rows,
            cases=dataset.cases,
            blanks=blanks - len(hidden) * dataset.rows,
            hidden=hidden,
            ignored=dataset.ignored,
            unseen=unseen,
        )


def _gaussian_fit(
    dataset: Dataset, parents: Parents, beliefs: Beliefs | None, tables: Tables, job: Job
) -> GaussianFit:
    if not beliefs:
        return GaussianFit(dataset, Network(_variables(dataset, parents, tables, None)), job)
    fit = GaussianFit(dataset, beliefs.network, job, beliefs.fixed, has_prior=beliefs.rows > 0)
    if beliefs.rows:
        fit.imagine(tables, beliefs.rows)
    return fit


def _count_entries(dataset: Dataset, parents: Parents) -> int:
    """Of the tables, or of a regression's moments."""
    families = [[*own, child] for child, own in enumerate(parents)]
    entries = [
        prod(dataset.sizes[family].tolist())
        * (1 + sum(not dataset.domains[member].states for member in family)) ** 2
        for family in families
    ]
    if sum(entries) > limits.MAX_TABLE_ENTRIES:
        largest = families[entries.index(max(entries))]
        raise QueryTooLargeError(
            f"the tables would pass the limit of {limits.MAX_TABLE_ENTRIES:,} entries; the largest "
            f"is that of {quote(dataset.names[largest[-1]])}, with {len(largest) - 1:,} parents. "
            "Give it fewer parents, or them fewer states"
        )
    return sum(entries)


def _m_step(defaults: Tables, fitting: Fitting, beliefs: Beliefs | None) -> MStep:
    fixed = beliefs.fixed if beliefs else ()
    if beliefs and beliefs.counts:
        extra = fitting.pseudo_count or 0.0
        return MStep(defaults, [counts + extra for counts in beliefs.counts], fixed)
    pseudo_count = 1.0 if fitting.pseudo_count is None else fitting.pseudo_count
    return MStep(defaults, [pseudo_count] * len(defaults), fixed)


def _refuse_contradiction(dataset: Dataset, family: list[int], counts: Array, table: Array) -> None:
    if log_likelihood(counts, table) == -inf:
        cell = np.argwhere((counts > 0) & (table == 0))[0]
        row = (cell + 1 == dataset.codes[family].T).all(axis=1).argmax()
        raise impossible_row(int(row), f"the fixed table of {quote(dataset.names[family[-1]])}")


def _starts(
    dataset: Dataset, families: Parents, observed: Tables, fitting: Fitting, known: Tables | None
) -> Iterator[Tables]:
    """The first start keeps what is known. No start is symmetric by design, or has a zero."""
    random = np.random.default_rng(fitting.seed)
    has_hidden = [dataset.is_hidden[list(family)].any() for family in families]
    for attempt in range(fitting.count_restarts(has_hidden=any(has_hidden)) + 1):
        start = []
        for at, counts in enumerate(observed):
            if has_hidden[at] and known and attempt == 0:
                start.append(known[at] + random.uniform(0.001, 0.01, counts.shape))
            elif has_hidden[at] or (attempt > 0 and not any(has_hidden)):
                start.append(random.exponential(size=counts.shape) + 0.01)
            else:
                start.append(counts + 1 / counts.shape[-1])
        yield start


def _variables(
    dataset: Dataset, parents: Parents, tables: Tables, beliefs: Beliefs | None
) -> list[Variable]:
    """A continuous one is yet to get its numbers."""
    return [
        remembering_blanks(beliefs.network.variables[at], domain.blanks)
        if beliefs and at in beliefs.fixed
        else domain.variable([dataset.names[parent] for parent in parents[at]], tables[at])
        if domain.states
        else domain.continuous([dataset.domains[parent] for parent in parents[at]])
        for at, domain in enumerate(dataset.domains)
    ]


def _network(variables: list[Variable], hidden: set[int], beliefs: Beliefs | None) -> Network:
    if not beliefs:
        return Network(remembering(variables, hidden))
    is_prior = beliefs.counts is not None
    return Network(remembering(variables, hidden, beliefs.network, beliefs.fixed, is_prior))


def _source_of_unseen(beliefs: Beliefs | None, fitting: Fitting) -> Network | None:
    """The model whose numbers a row without data keeps, unless pseudo-counts replace them."""
    return beliefs.network if beliefs and (beliefs.counts or fitting.pseudo_count == 0) else None
