"""Probabilities in a diagram: decisions taken are set, and open ones follow the best policy."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from beliefd.errors import ImpossibleEvidenceError, InvalidQueryError
from beliefd_server.analysis.causal.effects import Effects, intervention
from beliefd_server.analysis.diagrams.strategy import check_actions, read_case
from beliefd_server.engine import Engine
from beliefd_server.engine.decisions.diagram import Diagram, spread
from beliefd_server.engine.decisions.solver import Policy, not_one_option
from beliefd_server.engine.model.evidence import Evidence
from beliefd_server.engine.model.findings import Findings, observing
from beliefd_server.engine.planning.problem import FREE, SOFT
from beliefd_server.network import Network
from beliefd_server.network.names import find_variable
from beliefd_server.network.quoting import listing
from beliefd_server.network.types import VariableType, wrong_type
from beliefd_server.resources.job import Job


class Course(NamedTuple):
    """How each decision is made. One that is in neither mapping has no bearing on the question."""

    taken: Mapping[str, str]
    policies: Mapping[int, Policy]

    def engine(self, diagram: Engine) -> Engine:
        """That of the Bayesian network which is left. It has no utilities."""
        return diagram.following(self.policies).intervened(self.taken)


def find_asked(network: Network, names: Sequence[str] | None) -> list[int]:
    """None asks for all but the utilities, which have no distribution to give."""
    if names is None:
        return [at for at, variable in enumerate(network.variables) if variable.states]
    asked = list(dict.fromkeys(find_variable(network, name) for name in names))
    for variable in (network.variables[at] for at in asked):
        if not variable.states:
            raise wrong_type(variable.name, VariableType.UTILITY)
    return asked


def follow(
    diagram: Engine, do: Findings, asked: Sequence[str] | None, evidence: Findings, job: Job
) -> tuple[Engine, list[str]]:
    """The engine to ask, before `do`, and the decisions that follow their policies in it."""
    acting, effects = intervention(diagram, do, job)
    check_actions(acting)
    known = read_case(acting.solver(), evidence)
    variables = find_asked(diagram.network, asked)
    course = best_course(acting, effects, known, variables, job)
    effects.require_joint([diagram.network.variables[at].name for at in variables], evidence)
    engine = course.engine(diagram)
    followed = [diagram.network.variables[decision].name for decision in course.policies]
    if followed and evidence:
        try:
            engine.intervened(do).log_evidence(evidence, job=job)
        except ImpossibleEvidenceError as error:
            advice = f"with the best policy for {listing(followed)}; give the options taken"
            raise ImpossibleEvidenceError(f"{error}, {advice}", error.findings) from None
    return engine, followed


def best_course(
    engine: Engine, effects: Effects, known: Evidence, asked: Sequence[int], job: Job
) -> Course:
    """The policies know the evidence, apart from what only comes about through an open decision."""
    solver = engine.solver()
    diagram, observed = solver.diagram, known.observed.tolist()
    taken, consequences = {}, dict[int, int]()
    for decision in diagram.decisions:
        variable = diagram.network.variables[decision]
        if observed[decision] == SOFT:
            raise not_one_option(variable.name)
        if observed[decision] == FREE:
            spread(consequences, decision, [decision], diagram.children)
        else:
            taken[variable.name] = variable.states[observed[decision]]

    late = [at for at in consequences if observed[at] != FREE]
    needed = list(dict.fromkeys(consequences[at] for at in (*asked, *late) if at in consequences))
    if needed and not diagram.utilities:
        raise _undecided(diagram, needed)
    # Only a forbidden option leads to a row of zeros, and solving refuses it.
    has_holes = diagram.forbids and diagram.network is not engine.network
    if not (needed or has_holes):
        return Course(taken, {})
    early = observing(diagram.model, known, np.array(late, np.int64), FREE)
    solution = solver.solve(early, job)
    if needed:
        effects.require_strategy(solution, early)
    return Course(taken, solution.policies())


def _undecided(diagram: Diagram, decisions: Sequence[int]) -> InvalidQueryError:
    names = [diagram.name(decision) for decision in decisions]
    return InvalidQueryError(
        f"the answer depends on what is decided for {listing(names)}, and the model has no utility "
        "to choose by; add the options taken to the evidence"
    )
