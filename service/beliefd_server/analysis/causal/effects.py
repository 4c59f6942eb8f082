"""Refusing the queries under `do` that a learned model does not determine."""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from typing import NamedTuple

import numpy as np

from beliefd.errors import NotIdentifiableError
from beliefd_server.analysis.causal.positivity import Positivity, Reliance
from beliefd_server.data.evidence import BLANK, UNCERTAIN, EvidenceMatrix
from beliefd_server.engine import Engine
from beliefd_server.engine.decisions.solver import Solution
from beliefd_server.engine.model.compiled import Model
from beliefd_server.engine.model.evidence import Evidence
from beliefd_server.engine.model.findings import Findings, read_findings
from beliefd_server.engine.planning.problem import FREE, SOFT
from beliefd_server.network.causal.graph import Gap, Question
from beliefd_server.network.causal.identification import (
    affected_gaps,
    determines_everything,
    leaves_effects_open,
    refusal,
    requisite_tables,
)
from beliefd_server.network.names import find_variable
from beliefd_server.resources.job import Job


class Verdicts(NamedTuple):
    errors: dict[int, NotIdentifiableError]
    """By row."""
    unknown_chances: list[int]
    """The rows whose P(evidence) is not determined."""


class Exposure(NamedTuple):
    """The gaps that a question rests on, and where to ask how often its cases fall in them."""

    gaps: list[Gap]
    engine: Engine
    flags: list[int]


class Effects:
    """The checks on queries under `do`. As targets, None is every variable.

    These pass everything, for when the model determines the joint of all variables.
    """

    def require_joint(self, targets: Iterable[str] | None, evidence: Findings) -> None:
        pass

    def require_each(self, targets: Iterable[str] | None, evidence: Findings) -> None:
        pass

    def require_pairs(self, firsts: Iterable[int], seconds: Set[int], evidence: Findings) -> None:
        pass

    def require_together(self, variables: Iterable[int]) -> None:
        """Their joint without evidence, and so every query that names no others."""

    def require_strategy(
        self, solution: Solution, evidence: Evidence, *, each_rule: bool = False
    ) -> None:
        """Its worth. With `each_rule`, also its choice in every situation that can arise."""

    def exposure(self, variables: Iterable[int]) -> Exposure | None:
        """Of their joint, for a caller that runs the flags itself. None if it rests on no gap."""
        return None

    def determine_chance_of(self, evidence: Findings) -> bool:
        """Whether P(evidence) is determined. A posterior can be where it is not."""
        return True

    def judge_rows(
        self, targets: Iterable[str] | None, rows: EvidenceMatrix, job: Job, *, jointly: bool
    ) -> Verdicts:
        """Raises if no row is determined, and neither would be a row without blanks."""
        return Verdicts({}, [])


ALL_DETERMINED = Effects()


def intervention(own: Engine, do: Findings, job: Job) -> tuple[Engine, Effects]:
    """The engine after `do`, and the checks on what it is asked. A decision is an action too."""
    engine, network = own.intervened(do), own.network
    decisions = own.solver().diagram.decisions if network.is_diagram else ()
    actions = {*engine.actions, *decisions}
    gaps = affected_gaps(network, actions)
    if not (actions and (gaps or leaves_effects_open(network))):
        return engine, ALL_DETERMINED
    forced = {at for at, action in engine.actions.items() if not np.ndim(action)}
    whole = Question(set(range(len(network.variables))), forced=forced, randomised=actions - forced)
    if not gaps and determines_everything(network, whole):
        return engine, ALL_DETERMINED
    return engine, OpenEffects(engine, whole, gaps, Positivity(own, do, job))


class OpenEffects(Effects):
    """The checks where some queries are not determined."""

    def __init__(
        self, engine: Engine, whole: Question, gaps: Set[Gap], positivity: Positivity
    ) -> None:
        self._engine, self._network, self._whole = engine, engine.network, whole
        self._gaps, self._positivity = gaps, positivity

    def require_joint(self, targets: Iterable[str] | None, evidence: Findings) -> None:
        self._require([self._find(targets)], evidence)

    def require_each(self, targets: Iterable[str] | None, evidence: Findings) -> None:
        self._require(_singly(self._find(targets)), evidence)

    def require_pairs(self, firsts: Iterable[int], seconds: Set[int], evidence: Findings) -> None:
        pairs = [{first, second} for first in firsts for second in seconds]
        self._require(pairs, evidence)

    def require_together(self, variables: Iterable[int]) -> None:
        self._require_identified([set(variables)], self._whole)

    def require_strategy(
        self, solution: Solution, evidence: Evidence, *, each_rule: bool = False
    ) -> None:
        diagram, stages = solution.diagram, solution.induction.stages
        situations = [[*stage.known, stage.decision] for stage in stages]
        at_stake = set(diagram.utilities).union(*situations)
        findings = _named(diagram.model, evidence)
        gaps = self._require([at_stake], findings)
        for situation in situations:
            self._positivity.require_for_every_option(
                gaps, situation, findings, each_rule=each_rule
            )

    def exposure(self, variables: Iterable[int]) -> Exposure | None:
        if not (gaps := sorted(self._gaps_under(set(variables), self._whole))):
            return None
        return Exposure(gaps, self._positivity.flagged, self._positivity.flags(gaps))

    def determine_chance_of(self, evidence: Findings) -> bool:
        return self._determine_chance(self._given(evidence))

    def judge_rows(
        self, targets: Iterable[str] | None, rows: EvidenceMatrix, job: Job, *, jointly: bool
    ) -> Verdicts:
        asked, columns = self._find(targets), np.array([*rows.variables, *rows.readings], np.int64)
        codes = np.vstack(
            [rows.codes, *(BLANK * np.isnan(line) for line in rows.readings.values())]
        )
        groups = [asked] if jointly else _singly(asked)
        verdicts, count = Verdicts({}, []), rows.codes.shape[1]
        alike, exposed = defaultdict(list), []
        for row, kinds in enumerate(codes.T.clip(UNCERTAIN, 0).astype(np.int8)):
            alike[kinds.tobytes()].append(row)
        for pattern, members in alike.items():
            job.check()
            kinds = np.frombuffer(pattern, np.int8)
            hard, soft = (set(columns[kinds == kind].tolist()) for kind in (0, UNCERTAIN))
            given = self._whole._replace(observed=hard, weighted=soft)
            if error := self._first_refusal(groups, given):
                verdicts.errors.update(dict.fromkeys(members, error))
                continue
            exposed.append((self._reliance(groups, given), members))
            if not self._determine_chance(given):
                verdicts.unknown_chances.extend(members)
        if len(verdicts.errors) == count:
            self._require_identified(groups, self._whole._replace(observed=set(columns.tolist())))
        verdicts.errors.update(self._positivity.refuse_rows(exposed, rows))
        return verdicts

    def _determine_chance(self, given: Question) -> bool:
        findings = given.observed | given.weighted
        return not refusal(self._network, self._whole._replace(targets=findings))

    def _require(self, groups: Sequence[Set[int]], evidence: Findings) -> Set[Gap]:
        """Returns the gaps that they rest on."""
        self._require_identified(groups, given := self._given(evidence))
        self._positivity.require(reliance := self._reliance(groups, given), evidence)
        return reliance.together

    def _reliance(self, groups: Sequence[Set[int]], given: Question) -> Reliance:
        apart = (self._gaps_under(group, given) for group in groups)
        return Reliance(self._gaps_under(set().union(*groups), given), apart)

    def _gaps_under(self, targets: Set[int], given: Question) -> Set[Gap]:
        if not self._gaps:
            return self._gaps
        requisite = requisite_tables(self._network, given._replace(targets=targets))
        return {gap for gap in self._gaps if gap.variable in requisite}

    def _require_identified(self, groups: Sequence[Set[int]], given: Question) -> None:
        if error := self._first_refusal(groups, given):
            raise error

    def _first_refusal(
        self, groups: Sequence[Set[int]], given: Question
    ) -> NotIdentifiableError | None:
        """One look at all the groups together usually saves a look at each."""
        if len(groups) > 1 and not refusal(
            self._network, given._replace(targets=set().union(*groups))
        ):
            return None
        errors = (refusal(self._network, given._replace(targets=group)) for group in groups)
        return next(filter(None, errors), None)

    def _find(self, targets: Iterable[str] | None) -> Set[int]:
        if targets is None:
            return self._whole.targets
        return {find_variable(self._network, name) for name in targets}

    def _given(self, evidence: Findings) -> Question:
        network, discrete, measured = self._network, {}, set()
        for name, finding in evidence.items():
            if network.variables[index := find_variable(network, name)].states:
                discrete[name] = finding
            elif finding is not None:
                measured.add(index)
        states = read_findings(self._engine.discrete_part(), discrete).observed
        states = states[: len(network.variables)]
        return self._whole._replace(
            observed={*measured, *np.flatnonzero(states >= 0).tolist()},
            weighted=set(np.flatnonzero(states == SOFT).tolist()),
        )


def _named(model: Model, evidence: Evidence) -> Findings:
    findings: dict[str, object] = {}
    for at in np.flatnonzero(evidence.observed != FREE).tolist():
        variable, state = model.network.variables[at], evidence.observed[at]
        likelihoods = evidence.likelihoods[model.state_start[at] : model.state_start[at + 1]]
        soft = dict(zip(variable.states, likelihoods.tolist(), strict=True))
        findings[variable.name] = soft if state == SOFT else variable.states[state]
    return findings


def _singly(targets: Set[int]) -> list[Set[int]]:
    return [{target} for target in sorted(targets)]
