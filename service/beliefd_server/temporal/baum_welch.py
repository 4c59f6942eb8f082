"""Learning a dynamic network's tables from sequences, with the learner's EM."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from beliefd.errors import InvalidQueryError
from beliefd_server.data.weights import require_counts
from beliefd_server.engine.factors.graph import table_of
from beliefd_server.engine.factors.tables import Tables as FlatTables
from beliefd_server.engine.factors.two_slices import lower_two_slices, overwritten
from beliefd_server.engine.model.compiled import Model, compile_model
from beliefd_server.engine.sequence.forward import ForwardPass
from beliefd_server.engine.sequence.steps import Steps
from beliefd_server.engine.sequence.sweep import BLANK
from beliefd_server.learning.parameters.em import Expectation, maximise
from beliefd_server.learning.parameters.fitting import Fit, Fitting, unseen_rows
from beliefd_server.learning.parameters.m_step import MStep, Tables
from beliefd_server.learning.parameters.relabelling import relabelled
from beliefd_server.learning.progress import Report
from beliefd_server.learning.provenance import remembering
from beliefd_server.network import Network, Table, Transition
from beliefd_server.network.quoting import listing
from beliefd_server.network.tables import full_table
from beliefd_server.resources.job import Job
from beliefd_server.temporal.impossible_evidence import naming_conflicts
from beliefd_server.temporal.reading import Timeline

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
    hidden = sorted(set(range(len(network.variables))) - set(steps.variables.tolist()))
    expect = _ExpectedCounts(network, data, job)
    _refuse_misspelt(expect.model, set(hidden) - set(template.fixed), data.ignored)

    given = expect.given
    allowed: Tables = [
        np.sign(table) if template.keeps_zeros else np.ones(table.shape) for table in given
    ]
    pseudo_count = 1.0 if fitting.pseudo_count is None else fitting.pseudo_count
    fixed = {at for at, owner in enumerate(expect.owners) if owner in template.fixed}
    smoothing = MStep(given, [pseudo_count * each for each in allowed], fixed)
    restarts = fitting.count_restarts(has_hidden=bool(hidden))
    starts = (
        [table * mask for table, mask in zip(start, allowed, strict=True)]
        for start in _starts(given, restarts, fitting.seed)
    )
    with job.hold(steps.nbytes + _COPIES_OF_TABLES * sum(table.nbytes for table in given)):
        estimate = maximise(expect, starts, smoothing, fitting.stopping, report)
    families = _families(network)
    # A fixed table, or one that keeps its zeros, holds its variables' states to their meanings.
    anchors = [at for at, mask in enumerate(allowed) if at in fixed or not mask.all()]
    anchored = {member for at in anchors for member in families[at]}
    estimate = relabelled(estimate, given, families, set(hidden) - anchored)
    return Fit(
        network=_with_tables(template, estimate.tables, hidden),
        estimate=estimate,
        rows=len(steps),
        cases=float(steps.weights.sum()) or len(steps),
        blanks=int(np.count_nonzero(steps.codes == BLANK)),
        hidden=tuple(network.variables[index].name for index in hidden),
        ignored=data.ignored,
        unseen=unseen_rows(
            estimate.counts[: len(network.variables)], {*template.fixed, *expect.moving}
        ),
    )


def _families(network: Network) -> list[list[int]]:
    """The axes of each variable's own table, and then of each transition."""
    own = [[*parents, child] for child, parents in enumerate(network.parents)]
    return own + [
        [*map(network.index.__getitem__, variable.transition.previous), *family]
        for variable, family in zip(network.variables, own, strict=True)
        if variable.transition
    ]


class _ExpectedCounts:
    """The E-step. Its tables are each variable's own, and then the transitions."""

    def __init__(self, network: Network, data: Sequences, job: Job) -> None:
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
        steps, first = self._data.steps, tables[: len(self._own)]
        later = dict(zip(self.owners, tables, strict=True))  # a transition replaces its owner's
        graph, flat = self.model.graph, self.model.tables.values
        at_start = overwritten(graph, flat, dict(enumerate(first)))
        model = self.model.with_tables(FlatTables(overwritten(graph, flat, later), at_start))
        run = ForwardPass(model, steps, (), self._job, counted=self._own)
        with naming_conflicts(model, steps, self._job, self._data.timeline):
            log_evidence = np.concatenate([block.log_evidence for block in run.smooth()])
        log_likelihood = float((log_evidence * (steps.weights if len(steps.weights) else 1)).sum())

        of_later, of_first = run.counts
        counts = [
            table_of(graph, index, of_first).reshape(-1, *table.shape).sum(axis=0)
            for index, table in enumerate(first)
        ]
        for index, table in later.items():
            found = table_of(graph, index, of_later).reshape(table.shape)
            if model.network.variables[index].transition:
                counts.append(found)
            else:
                counts[index] += found
        return Expectation(counts, log_likelihood)


def _refuse_misspelt(model: Model, hidden: set[int], ignored: Sequence[str]) -> None:
    """A sensor with no column teaches nothing, so beside an unused column it is a slip."""
    causes = {parent for parents in model.network.parents for parent in parents}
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


def _with_tables(template: Template, tables: Tables, hidden: Collection[int]) -> Network:
    variables = list(template.network.variables)
    transitions = iter(tables[len(variables) :])
    for index, variable in enumerate(variables):
        old = variable.transition
        new = Transition(old.previous, next(transitions)) if old else None
        if index not in template.fixed:
            variables[index] = replace(variable, distribution=Table(tables[index]), transition=new)
    return Network(remembering(variables, set(hidden), template.network, template.fixed))
