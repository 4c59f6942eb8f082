"""The engine's front for a network with continuous variables."""

import math
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from beliefd.errors import ImpossibleEvidenceError, InvalidQueryError, QueryTooLargeError
from beliefd_server.engine.continuous.case import Case, Conditioner, Readings, outweighed_error
from beliefd_server.engine.continuous.conditioning import cost_of_group
from beliefd_server.engine.continuous.factors import with_factors
from beliefd_server.engine.continuous.groups import TooManyComponentsError, find_groups
from beliefd_server.engine.continuous.mixtures import MixedPosterior
from beliefd_server.engine.continuous.regressions import (
    READ,
    compile_regressions,
    discrete_network,
)
from beliefd_server.engine.continuous.small import SmallNormal
from beliefd_server.engine.engine import UNSHARED, DerivedEngine, Engine
from beliefd_server.engine.model.findings import Findings, read_findings
from beliefd_server.engine.ordering.orders import OrderCache
from beliefd_server.engine.queries.joint import Joint
from beliefd_server.engine.queries.marginals import Posterior
from beliefd_server.engine.queries.mpe import Explanation
from beliefd_server.jit.arrays import Floats
from beliefd_server.limits import MAX_READING
from beliefd_server.network import Network
from beliefd_server.network.names import find_variable
from beliefd_server.network.quoting import listing, quote
from beliefd_server.network.readings import read_reading
from beliefd_server.network.static import require_static
from beliefd_server.network.types import CONTINUOUS, VariableType
from beliefd_server.resources.job import Cost, Job

_SECONDS_TO_EXPLAIN = 0.5


def engine_of(network: Network, orders: OrderCache | None = None) -> Engine:
    is_mixed = VariableType.CONTINUOUS in network.other_types
    return MixedEngine(network, orders) if is_mixed else Engine(network, orders)


class Given(NamedTuple):
    """A case as a discrete query. Add `case.log_scale` to any ln P that the engine gives."""

    engine: Engine
    findings: Findings
    case: Case


class MixedEngine(Engine):
    """Its compiled models are of the discrete variables. What it does not override refuses."""

    def __init__(self, network: Network, orders: OrderCache | None = None) -> None:
        self._discrete_network = discrete_network(network)
        super().__init__(self._discrete_network, orders)
        self.network = network
        self.regressions = compile_regressions(network)
        self.forced: Readings = {}
        """The value that `do` gives each of its continuous variables."""
        self._conditioner = Conditioner(self.regressions)
        self.small_normal = SmallNormal.of(self.regressions)
        self._continuous = {network.variables[at].name: at for at in self.regressions.variables}

    @property
    def nbytes(self) -> int:
        return super().nbytes + 2 * sum(array.nbytes for array in self.regressions.arrays)

    @property
    def discrete(self) -> Engine:
        """Of the discrete variables alone."""
        return DerivedEngine(self._discrete_network, self._model)

    def cost(self) -> Cost:
        try:
            groups = find_groups(self.regressions, set(), set(), self.regressions.variables)
            costs = list(map(cost_of_group, groups))
        except TooManyComponentsError as error:  # at least this
            costs = [Cost(error.components, 8 * error.components, error.components)]
        costs.append(super().cost())
        return Cost(
            sum(cost.operations for cost in costs),
            sum(cost.bytes for cost in costs),
            max(cost.largest_table for cost in costs),
        )

    def intervened(self, do: Mapping[str, Any] | None) -> "MixedEngine":
        forced, actions = self.split(do or {})
        engine = copy(self)
        discrete = self.discrete.intervened(actions)
        engine._open(self.network, discrete.discrete_part)
        # A continuous variable's placeholder has one state.
        engine.actions = {**self.actions, **discrete.actions, **dict.fromkeys(forced, 0)}
        engine.small_normal = None
        engine.forced = {**self.forced, **forced}
        return engine

    def posterior(
        self, targets: Iterable[str] | None, evidence: Findings, *, job: Job = UNSHARED
    ) -> MixedPosterior:
        model, rank = self.discrete_part(), self.regressions.rank
        asked, _ = model.names.targets(targets)
        continuous = [index for index in asked.values() if index in rank]
        with self.given(evidence, continuous, job) as (engine, findings, case):
            scopes = [group.scope for group, _ in case.groups if group.asked]
            marginals, log_evidence = np.ones(model.state_start[-1]), case.log_scale
            wanted = {index for index in asked.values() if index not in rank}
            wanted.update(scope[0] for scope in scopes if len(scope) == 1)
            weigher = _Weigher(engine, findings, wanted, scopes, job)
            if wanted or findings:
                log_evidence += weigher.posterior.log_evidence
                for index, found in zip(
                    weigher.posterior.variables, weigher.posterior.values(), strict=True
                ):
                    marginals[slice(*model.state_start[index : index + 2])] = found
            mixtures = case.mixtures(continuous, weigher)
        return MixedPosterior(asked, model.state_start, marginals, log_evidence, mixtures)

    def joint(self, names: Iterable[str], evidence: Findings, *, job: Job = UNSHARED) -> Joint:
        names = self._only_discrete(names, "a joint table", "call posterior, or sample")
        with self.given(evidence, (), job) as (engine, findings, case):
            joint = engine.joint(names, findings, job=job)
        return replace(joint, log_evidence=joint.log_evidence + case.log_scale)

    def mpe(self, evidence: Findings, *, job: Job = UNSHARED) -> Explanation:
        return self.explanations(evidence, job=job)[0]

    def explanations(
        self,
        evidence: Findings,
        over: Iterable[str] | None = None,
        top: int = 1,
        *,
        must_prove: bool = True,
        job: Job = UNSHARED,
    ) -> list[Explanation]:
        over = self._explained(over, evidence)
        with self.given(evidence, (), job) as (engine, findings, case):
            explanations = engine.explanations(findings, over, top, must_prove=must_prove, job=job)
        for explanation in explanations:
            explanation.log_joint += case.log_scale
            if explanation.log_bound is not None:
                explanation.log_bound += case.log_scale
        return explanations

    def split(self, findings: Findings) -> tuple[dict[int, float], dict[str, Any]]:
        """The readings by variable, and the findings on discrete variables."""
        readings: dict[int, float] = {}
        others = {}
        for name, value in findings.items():
            if (index := self._continuous.get(name)) is None:
                index = find_variable(self.network, name)
            if index not in self.regressions.rank:
                others[name] = value
                continue
            is_plain = type(value) is float and -MAX_READING < value < MAX_READING
            if not is_plain or self.network.variables[index].provenance.blanks:
                value = read_reading(self.network.variables[index], value)
                if math.isnan(value):
                    continue
            if index in readings:
                raise InvalidQueryError(f"{quote(self._name(index))} is named twice")
            readings[index] = value
        return readings, others

    @contextmanager
    def given(self, evidence: Findings, targets: Iterable[int], job: Job) -> Iterator[Given]:
        """`targets` are the continuous variables whose normals are wanted."""
        require_static(self.network, CONTINUOUS)
        readings, findings = self.split(evidence)
        for index in readings.keys() & self.forced.keys():
            if readings.pop(index) != self.forced[index]:
                raise ImpossibleEvidenceError(
                    f"the evidence on {quote(self._name(index))} is not the value that `do` sets",
                    [self._name(index)],
                )
        try:
            with self._given(readings, findings, list(targets), job) as given:
                yield given
        except ImpossibleEvidenceError:
            raise self._impossible(readings, findings, job) from None

    @contextmanager
    def _given(
        self, readings: Readings, findings: Findings, targets: list[int], job: Job
    ) -> Iterator[Given]:
        states = read_findings(self.discrete_part(), findings).observed
        with self._conditioner.case(states, readings, self.forced, targets, job) as case:
            engine = DerivedEngine(
                self._discrete_network, lambda use: with_factors(self._model(use), case.factors)
            )
            placeholders = dict.fromkeys(map(self._name, case.factors), READ)
            try:
                yield Given(engine, {**findings, **placeholders}, case)
            except ImpossibleEvidenceError:
                if not case.outweighed:
                    raise
                self.discrete.log_evidence(findings, job=job)
                raise outweighed_error(self.network, case.outweighed) from None

    def _impossible(
        self, readings: Readings, findings: Findings, job: Job
    ) -> ImpossibleEvidenceError:
        """Names the findings that are left after dropping each one that the clash can spare."""
        try:
            self.discrete.log_evidence(findings, job=job)
        except ImpossibleEvidenceError as error:
            return error
        clash = {self._name(index): value for index, value in sorted(readings.items())}
        clash |= {name: value for name, value in findings.items() if value is not None}
        deadline = time.thread_time() + _SECONDS_TO_EXPLAIN
        for name in list(clash):
            if time.thread_time() < deadline and self._surely_clash({**clash, name: None}, job):
                del clash[name]
        names = [self._name(find_variable(self.network, name)) for name in clash]
        return ImpossibleEvidenceError(
            f"the evidence has probability zero: the findings on {listing(names)} break an exact "
            "relation (one of variance 0)",
            names,
        )

    def _surely_clash(self, evidence: Findings, job: Job) -> bool:
        try:
            with (
                suppress(QueryTooLargeError, InvalidQueryError),
                self._given(*self.split(evidence), [], job) as (engine, findings, _),
            ):
                engine.log_evidence(findings, job=job)
        except ImpossibleEvidenceError:
            return True
        return False

    def _explained(self, over: Iterable[str] | None, evidence: Findings) -> list[str]:
        advice = "call marginal_map with discrete variables, or posterior for its distribution"
        if over is None:
            known = self.split(evidence)[0].keys() | self.forced.keys()
            over = [name for name, index in self.network.index.items() if index not in known]
        if not (names := self._only_discrete(over, "a most probable state", advice)):
            raise InvalidQueryError("this model has no discrete variable to explain")
        return names

    def _only_discrete(self, names: Iterable[str], what: str, advice: str) -> list[str]:
        for name in (names := list(names)):
            if (index := find_variable(self.network, name)) in self.regressions.rank:
                raise InvalidQueryError(
                    f"{quote(self._name(index))} is continuous, so it cannot have {what}; {advice}"
                )
        return names

    def _name(self, index: int) -> str:
        return self.network.variables[index].name


class _Weigher:
    """The posterior of each scope. One query serves all of one variable, and any that nest."""

    def __init__(
        self,
        engine: Engine,
        findings: Findings,
        singles: set[int],
        scopes: list[tuple[int, ...]],
        job: Job,
    ) -> None:
        self._engine, self._findings, self._job = engine, findings, job
        self._singles, self._scopes = singles, scopes
        self._joints: dict[tuple[int, ...], Floats] = {}

    @cached_property
    def posterior(self) -> Posterior:
        return self._engine.posterior(self._names(self._singles), self._findings, job=self._job)

    def __call__(self, scope: tuple[int, ...]) -> Floats:
        if len(scope) == 1:
            return self.posterior[self._names(scope)[0]]
        whole = max((each for each in self._scopes if set(each).issuperset(scope)), key=len)
        if whole not in self._joints:
            joint = self._engine.joint(self._names(whole), self._findings, job=self._job)
            self._joints[whole] = joint.table
        others = tuple(axis for axis, variable in enumerate(whole) if variable not in scope)
        return np.asarray(self._joints[whole].sum(axis=others))

    def _names(self, variables: Iterable[int]) -> list[str]:
        return [self._engine.network.variables[index].name for index in variables]
