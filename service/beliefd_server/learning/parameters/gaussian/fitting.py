"""Fitting a static network with continuous variables: by regression, or by EM."""

from collections.abc import Collection, Iterable
from functools import cached_property
from math import prod

import numpy as np

from beliefd_server.engine import MixedEngine
from beliefd_server.engine.continuous.reversal import VARIANCE
from beliefd_server.engine.continuous.rows import RowEvidence
from beliefd_server.engine.model.compiled import Model
from beliefd_server.engine.ordering.uncached import NoOrders
from beliefd_server.engine.routing import Purpose
from beliefd_server.jit.arrays import Floats
from beliefd_server.learning.dataset.dataset import Dataset
from beliefd_server.learning.parameters.em import Estimate, Stopping, maximise
from beliefd_server.learning.parameters.gaussian.expectation import ExpectedMoments
from beliefd_server.learning.parameters.gaussian.m_step import MixedMStep
from beliefd_server.learning.parameters.gaussian.moments import log_density, sum_moments
from beliefd_server.learning.parameters.gaussian.parameters import GaussianParameters
from beliefd_server.learning.parameters.gaussian.starts import with_gaussians
from beliefd_server.learning.parameters.m_step import MStep, Tables, log_likelihood
from beliefd_server.learning.progress import Report
from beliefd_server.network import Network
from beliefd_server.resources.job import Job

_NO_LIKELIHOODS = np.empty(0)


class GaussianFit:
    """`network` has the graph, and is a template to keep or start from if `fixed` is given."""

    def __init__(
        self,
        dataset: Dataset,
        network: Network,
        job: Job,
        fixed: Collection[int] | None = None,
        *,
        has_prior: bool = False,
    ) -> None:
        self._dataset, self._network, self._job = dataset, network, job
        self._is_template = fixed is not None
        self.parameters = GaussianParameters(
            network, dataset.readings, dataset.weights, fixed or (), has_prior=has_prior
        )
        self._weights = np.ones(dataset.rows) if dataset.weights is None else dataset.weights
        self._observed = list(map(self._observe, self.parameters.variables))

    @property
    def _has_densities(self) -> bool:
        """Otherwise a fixed variance is zero, and only the engine can weigh the rows."""
        gaussians = self.parameters
        pairs = zip(gaussians.variables, gaussians.given, strict=True)
        return all(own[:, VARIANCE].all() for index, own in pairs if index in gaussians.fixed)

    def imagine(self, tables: Tables, rows: float) -> None:
        """Makes the template the prior, worth this many rows."""
        blank = RowEvidence([], np.empty((0, 1), np.int32), _NO_LIKELIHOODS, {})
        expect = ExpectedMoments(
            self._discrete, self.parameters, blank, np.array([rows]), self._job
        )
        self.parameters.prior = expect([*tables, *self.parameters.given]).counts[len(tables) :]

    def estimate(
        self,
        counts: Tables,
        starts: Iterable[Tables],
        m_step: MStep,
        stopping: Stopping,
        seed: int,
        report: Report,
    ) -> Estimate:
        """The counts, starts and M-step are those of the tables."""
        if self._dataset.codes.all() and self._has_densities:
            return self.parameters.rearranged(self._regress(counts, m_step))
        return self.parameters.rearranged(self._maximise(starts, m_step, stopping, seed, report))

    def _regress(self, counts: Tables, m_step: MStep) -> Estimate:
        tables = m_step.estimate(joined := m_step.join(counts))
        blocks = self.parameters.estimate(self._observed)
        total = log_likelihood(joined, tables) + self.parameters.log_jacobian
        total += sum(map(log_density, self._observed, blocks))
        return Estimate([*m_step.split(tables), *blocks], [*counts, *self._observed], total)

    def _maximise(
        self, starts: Iterable[Tables], m_step: MStep, stopping: Stopping, seed: int, report: Report
    ) -> Estimate:
        dataset, gaussians = self._dataset, self.parameters
        shown = np.flatnonzero(~dataset.is_hidden).tolist()
        discrete = [index for index in shown if dataset.domains[index].states]
        codes = np.subtract(dataset.codes[discrete], 1, dtype=np.int32)
        evidence = RowEvidence(discrete, codes, _NO_LIKELIHOODS, gaussians.readings)
        expect = ExpectedMoments(self._discrete, gaussians, evidence, self._weights, self._job)
        first = gaussians.estimate(self._observed)
        for at, moments in enumerate(self._observed):
            if not moments.any() and self._is_template:
                first[at] = gaussians.given[at]
        hidden = set(np.flatnonzero(dataset.is_hidden).tolist())
        both = with_gaussians(starts, gaussians, first, hidden, seed)
        return maximise(expect, both, MixedMStep(m_step, gaussians), stopping, report)

    @cached_property
    def _discrete(self) -> Model:
        return MixedEngine(self._network, NoOrders()).discrete_part(Purpose.COUNTS)

    def _observe(self, index: int) -> Floats:
        """The moments in the rows that show the whole family."""
        self._job.check()
        model, codes, readings = (
            self.parameters.model,
            self._dataset.codes,
            self.parameters.readings,
        )
        family, switches = [*model.parents[index], index], model.switches[index]
        is_shown = codes[[*family, *switches]].all(axis=0)
        rows = slice(None) if is_shown.all() else is_shown
        cells = np.zeros((1, 1), np.int64)
        for switch in switches:
            cells = cells * model.lengths[switch] + codes[switch, rows] - 1
        cases = prod(model.lengths[switch] for switch in switches)
        if not is_shown.any():
            return np.zeros((cases, len(family) + 1, len(family) + 1))
        terms = [readings[member][rows] for member in family]
        return sum_moments(terms, {}, self._weights[None, rows], cells, cases)
