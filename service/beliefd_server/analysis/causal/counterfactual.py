"""It happened; would it have, had we acted otherwise?"""

from collections.abc import Sequence, Set
from typing import NamedTuple

import numpy as np

from beliefd.errors import InvalidQueryError, NotIdentifiableError
from beliefd_server.analysis.causal.effects import intervention
from beliefd_server.analysis.causal.positivity import NEGLIGIBLE, unseen_error
from beliefd_server.analysis.causal.twins import Twins
from beliefd_server.engine import Engine
from beliefd_server.engine.model.findings import Findings, read_findings
from beliefd_server.engine.ordering.uncached import NoOrders
from beliefd_server.engine.planning.problem import SOFT
from beliefd_server.jit.arrays import Floats
from beliefd_server.network import Network
from beliefd_server.network.causal.graph import Question, closure
from beliefd_server.network.causal.identification import (
    graph_of,
    hidden_error,
    rewiring_refusal,
    undirected_error,
)
from beliefd_server.network.causal.worlds import (
    Worlds,
    hidden_obstacle,
    split_worlds,
    undirected_obstacle,
)
from beliefd_server.network.names import find_variable
from beliefd_server.network.tables import table_bytes
from beliefd_server.resources.job import Job

_COPIES_OF_TABLES = 3


class _TwinEngine(Engine):
    def __init__(self, twins: Twins, job: Job) -> None:
        self.twins = twins
        with job.hold(_COPIES_OF_TABLES * table_bytes(twins.network)):
            super().__init__(twins.network, NoOrders())


class Counterfactual(NamedTuple):
    probabilities: Floats
    """Every target's in the imagined world, end to end."""
    log_evidence: float
    """ln P(evidence), in the actual world."""


def counterfactual(
    engine: Engine, targets: Sequence[int], evidence: Findings, do: Findings, job: Job
) -> Counterfactual:
    network = engine.network
    names = [network.variables[at].name for at in targets]
    seen = read_findings(engine.static_model(), evidence).observed[: len(network.variables)]
    if not (actions := engine.intervened(do).actions):
        raise InvalidQueryError("say in do= (--do) what would have been otherwise")
    forced = {at for at, action in actions.items() if isinstance(action, int)}
    in_vain = {at for at in forced if seen[at] == actions[at]}
    question = Question(
        targets=set(targets),
        observed=set(np.flatnonzero(seen >= 0).tolist()),
        weighted=set(np.flatnonzero(seen == SOFT).tolist()),
        forced=forced - in_vain,
        randomised=actions.keys() - forced,
    )
    if (worlds := _worlds_if_needed(network, question, in_vain)) is None:
        intervened, effects = intervention(engine, _among(network, do, question.actions), job)
        effects.require_joint(names, evidence)
        answer = intervened.posterior(names, evidence, job=job)
        return Counterfactual(answer.probabilities, answer.log_evidence)
    # One question is often put for case after case, and its twin network takes longer than they do.
    settings = ((at, np.asarray(action).tobytes()) for at, action in sorted(actions.items()))
    key = tuple(map(frozenset, question)), tuple(settings)
    twin_engine = engine.relative(
        key, lambda: _TwinEngine(Twins(network, worlds, actions, job), job)
    )
    twins = twin_engine.twins
    asked = [twins.twin_of.get(name, name) for name in names]
    findings = _among(network, evidence, question.observed | question.weighted)
    answer = twin_engine.posterior([*asked, *twins.flags, *twins.gaps], findings, job=job)
    for flag, reason in twins.flags.items():
        if answer[flag][1] > 0:
            raise NotIdentifiableError(reason)
    shares = {gap: answer[flag][1] for flag, gap in twins.gaps.items()}
    if sum(shares.values()) > NEGLIGIBLE:
        raise unseen_error(network, max(shares, key=shares.__getitem__))
    return Counterfactual(np.concatenate([answer[name] for name in asked]), answer.log_evidence)


def _worlds_if_needed(network: Network, question: Question, in_vain: set[int]) -> Worlds | None:
    """None if no finding is a consequence of the actions: then it is an ordinary intervention."""
    graph = graph_of(network)
    worlds = split_worlds(graph, question, in_vain)
    if edge := undirected_obstacle(graph, question, worlds):
        raise undirected_error(network, edge, question.targets)
    if worlds.informed.isdisjoint(closure(question.actions, graph.children)):
        return None
    if hedge := hidden_obstacle(graph, question, worlds):
        raise hidden_error(network, hedge, question.targets)
    if error := rewiring_refusal(
        network, Question(question.mentioned, randomised=question.actions)
    ):
        raise error
    return worlds


def _among(network: Network, findings: Findings, variables: Set[int]) -> Findings:
    """Those on these variables, by their declared names."""
    found = ((find_variable(network, name), value) for name, value in findings.items())
    return {
        network.variables[at].name: value
        for at, value in found
        if at in variables and value is not None
    }
