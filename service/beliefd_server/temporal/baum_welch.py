"""Learning a dynamic network's tables from sequences, with the learner's EM."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from beliefd.errors import InvalidQueryError
from beliefd_server.data.weights import require_counts
from beliefd_server.engine.continuous.regressions import discrete_network
from beliefd_server.engine.factors.graph import table_of
from beliefd_server.engine.factors.tables import Tables as FlatTables
from beliefd_server.engine.factors.two_slices import lower_two_slices, overwritten
from beliefd_server.engine.model.compiled import Model, compile_model
from beliefd_server.engine.sequence.forward import ForwardPass
from beliefd_server.engine.sequence.steps import Steps
from beliefd_server.engine.sequence.sweep import BLANK
from beliefd_server.jit.arrays import Floats
from beliefd_server.learning.parameters.em import Expectation, maximise
from beliefd_server.learning.parameters.fitting import Fit, Fitting
from beliefd_server.learning.parameters.gaussian.m_step import MixedMStep
from beliefd_server.learning.parameters.gaussian.starts import with_gaussians
from beliefd_server.learning.parameters.m_step import Maximisation, MStep, Tables
from beliefd_server.learning.parameters.relabelling import relabelled
from beliefd_server.learning.parameters.unseen import least_weight
from beliefd_server.learning.progress import Report
from beliefd_server.learning.provenance import remembering
from beliefd_server.network import Network, Table, Transition, Variable
from beliefd_server.network.quoting import listing
from beliefd_server.network.tables import full_table
from beliefd_server.resources.job import Job
from beliefd_server.temporal.emissions import Emissions
from beliefd_server.temporal.impossible_evidence import naming_conflicts
from beliefd_server.temporal.lowering import with_likelihoods
from beliefd_server.temporal.reading import Timeline
from beliefd_server.temporal.unseen import remembering_unseen, unseen_in_steps

_COPIES_OF_TABLES = 28  # EM's points and counts, and the engine's, at their most


@dataclass(frozen=True, eq=False)
class Sequences:
    steps: Steps
    timeline: Timeline
    ignored: tuple[str, ...]
    """The columns that name no variable."""


@dataclass(frozen=True, eq=False)
class Template:
    """The model whose graph and states to take, and what stays of its numbers."""

    network: Network
    fixed: Collection[int]
    keeps_zeros: bool


def learn(template: Template, data: Sequences, fitting: Fitting, job: Job, report: Report) -> Fit:
    network, steps = template.network, data.steps
    if len(steps.weights) and fitting.pseudo_count is None:
        require_counts(steps.weights[steps.starts], ", or pass pseudo_count=0")
    hidden = sorted(set(range(len(network.variables))) - set(steps.observed))
    emissions = Emissions(network, steps, template.fixed) if network.other_types else None
    expect = _ExpectedCounts(network, emissions, data, job)
    _refuse_misspelt(network, expect.model, set(hidden) - set(template.fixed), data.ignored)

    given = expect.given
    allowed: Tables = [
        np.sign(table) if template.keeps_zeros else np.ones(table.shape) for table in given
    ]
    pseudo_count = 1.0 if fitting.pseudo_count is None else fitting.pseudo_count
    fixed = {at for at, owner in enumerate(expect.owners) if owner in template.fixed}
    tables = MStep(given, [pseudo_count * each for each in allowed], fixed)
    restarts = fitting.count_restarts(has_hidden=bool(hidden))
    starts: Iterable[Tables] = (
        [table * mask for table, mask in zip(start, allowed, strict=True)]
        for start in _starts(given, restarts, fitting.seed)
    )
    m_step: Maximisation = tables
    if gaussians := emissions and emissions.parameters:
        m_step = MixedMStep(tables, gaussians)
        starts = with_gaussians(starts, gaussians, gaussians.given, hidden, fitting.seed)
    size = steps.nbytes + (emissions.nbytes if emissions else 0)
    with job.hold(size + _COPIES_OF_TABLES * sum(table.nbytes for table in given)):
        estimate = maximise(expect, starts, m_step, fitting.stopping, report)
    if gaussians:
        estimate = gaussians.rearranged(estimate)
        given = gaussians.by_variable([*given, *gaussians.given])
    families = _families(network)
    # A fixed table, or one that keeps its zeros, holds its variables' states to their meanings.
    anchors = [at for at, mask in enumerate(allowed) if at in fixed or not mask.all()]
    anchored = {member for at in anchors for member in families[at]}
    free = {index for index in hidden if network.variables[index].states} - anchored
    estimate = relabelled(estimate, given, families, free)
    variables = _with_tables(template, estimate.tables)
    if gaussians:
        variables = gaussians.learned(variables, estimate.tables)
    least = least_weight(steps.weights, fitting.pseudo_count)
    unseen = unseen_in_steps(network, steps, families, estimate.counts, fixed, least)
    for at in unseen:
        if template.keeps_zeros and network.variables[expect.owners[at]].states:
            unseen[at] &= allowed[at].sum(axis=-1) > 1  # a row with one possible state is certain
    variables = remembering_unseen(
        variables, unseen, template.fixed, keeps_numbers=not pseudo_count
    )
    later = {owner: at for at, owner in enumerate(expect.owners)}
    blanks = [steps.codes == BLANK, *map(np.isnan, steps.readings.values())]
    return Fit(
        network=Network(remembering(variables, set(hidden), network, template.fixed)),
        estimate=estimate,
        rows=len(steps),
        cases=float(steps.weights.sum()) or len(steps),
        blanks=int(sum(map(np.count_nonzero, blanks))),
        hidden=tuple(network.variables[index].name for index in hidden),
        ignored=data.ignored,
        unseen={owner: unseen[at] for owner, at in later.items() if np.any(unseen.get(at))},
    )


def _families(network: Network) -> list[list[int]]:
    """The axes of each variable's own table, and then of each transition."""
    own = [
        [*(parent for parent in parents if network.variables[parent].states), child]
        for child, parents in enumerate(network.parents)
    ]
    return own + [
        [*map(network.index.__getitem__, variable.transition.previous), *family]
        for variable, family in zip(network.variables, own, strict=True)
        if variable.transition
    ]


class _ExpectedCounts:
    """The E-step. Its tables are each variable's own, then transitions, then regressions."""

    def __init__(
        self, network: Network, emissions: Emissions | None, data: Sequences, job: Job
    ) -> None:
        self._emissions = emissions
        self._counted = [index for index, each in enumerate(network.variables) if each.states]
        network = discrete_network(network) if emissions else network
        self._data, self._job, self._own = data, job, range(len(network.variables))
        transitions = {
            index: variable.transition.probabilities
            for index, variable in enumerate(network.variables)
            if variable.transition
        }
        self.given = [*(full_table(network, index) for index in self._own), *transitions.values()]
        self.moving = list(transitions)
        self.owners = [*self._own, *self.moving]
        self.model = compile_model(network, lower_two_slices(network, np.inf), None)

    def __call__(self, tables: Tables) -> Expectation:
        tables, blocks = tables[: len(self.owners)], tables[len(self.owners) :]
        first = tables[: len(self._own)]
        later = dict(zip(self.owners, tables, strict=True))  # a transition replaces its owner's
        graph, flat = self.model.graph, self.model.tables.values
        at_start = overwritten(graph, flat, dict(enumerate(first)))
        model = self.model.with_tables(FlatTables(overwritten(graph, flat, later), at_start))
        steps, carriers = self._data.steps, []
        if emissions := self._emissions:
            rows = emissions.lower(blocks, self._job)
            model, steps = rows.model(model), with_likelihoods(steps, rows)
            carriers = list(rows.discrete_targets(emissions.parameters.variables))
        # A pass that counts gives the posteriors of the interface, and of nothing else.
        is_one_pass = set(model.interface.variables.tolist()).issuperset(carriers)
        run = ForwardPass(model, steps, carriers * is_one_pass, self._job, counted=self._counted)
        with naming_conflicts(model, steps, self._job, self._data.timeline):
            smoothed = list(run.smooth())
        log_evidence = np.concatenate([block.log_evidence for block in smoothed])
        log_likelihood = float((log_evidence * (steps.weights if len(steps.weights) else 1)).sum())
        counts = self._split(model, tables, *run.counts)
        if emissions:
            again = (
                smoothed if is_one_pass else ForwardPass(model, steps, carriers, self._job).smooth()
            )
            counts += emissions.moments(rows, again)
            log_likelihood += emissions.parameters.log_jacobian
        return Expectation(counts, log_likelihood)

    def _split(
        self, model: Model, tables: Tables, of_later: Floats, of_first: Floats
    ) -> list[Floats]:
        """A pass's counts, in the shapes of the tables."""
        counts = [np.zeros(table.shape) for table in tables]
        places = {owner: at for at, owner in enumerate(self.owners)}
        for index in self._counted:
            for at, flat in ((index, of_first), (places[index], of_later)):
                counts[at] += (
                    table_of(model.graph, index, flat).reshape(-1, *counts[at].shape).sum(0)
                )
        return counts


def _refuse_misspelt(
    network: Network, model: Model, hidden: set[int], ignored: Sequence[str]
) -> None:
    """A sensor with no column teaches nothing, so beside an unused column it is a slip."""
    causes = {parent for parents in network.parents for parent in parents}
    sensors = sorted(hidden - causes - set(model.interface.variables.tolist()))
    if sensors and ignored:
        names = [model.network.variables[index].name for index in sensors]
        raise InvalidQueryError(
            f"the data has nothing on {listing(names)} (unused columns: {listing(ignored)}); "
            "correct the heading, or name the variable in fixed= to keep its table"
        )


def _starts(given: Tables, restarts: int, seed: int) -> Iterator[Tables]:
    """The first is the template's, shaken out of any symmetry."""
    random = np.random.default_rng(seed)
    yield [table + random.uniform(0.002, 0.02, table.shape) / table.shape[-1] for table in given]
    for _ in range(restarts):
        yield [random.exponential(size=table.shape) + 0.01 for table in given]


def _with_tables(template: Template, tables: Tables) -> list[Variable]:
    variables = list(template.network.variables)
    transitions = iter(tables[len(variables) :])
    for index, variable in enumerate(variables):
        old = variable.transition
        new = Transition(old.previous, next(transitions)) if old else None
        if variable.states and index not in template.fixed:
            variables[index] = replace(variable, distribution=Table(tables[index]), transition=new)
    return variables
