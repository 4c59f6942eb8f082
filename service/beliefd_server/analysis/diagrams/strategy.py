"""The best strategy, and what one more observation would add to its worth."""

from collections.abc import Sequence
from typing import NamedTuple

from beliefd.errors import InvalidQueryError
from beliefd_server.analysis.causal.effects import ALL_DETERMINED, Effects
from beliefd_server.engine import Engine
from beliefd_server.engine.decisions.chance_network import with_empty_rows
from beliefd_server.engine.decisions.diagram import spread
from beliefd_server.engine.decisions.induction import ROUNDING
from beliefd_server.engine.decisions.solver import Solution, Solver
from beliefd_server.engine.model.evidence import Evidence
from beliefd_server.engine.model.findings import Findings, read_findings
from beliefd_server.network import Network
from beliefd_server.network.names import find_variable
from beliefd_server.network.quoting import quote
from beliefd_server.network.types import VariableType
from beliefd_server.resources.job import Job


class ObservationValue(NamedTuple):
    decision: int
    gain: float
    without: float
    """The best expected utility as the diagram stands."""


def solve(
    engine: Engine, evidence: Findings, *, job: Job, effects: Effects = ALL_DETERMINED
) -> Solution:
    solver = solver_of(engine)
    solution = solver.solve(known := read_case(solver, evidence), job)
    effects.require_strategy(solution, known, each_rule=True)
    return solution


def value_of_observing(
    engine: Engine,
    names: Sequence[str],
    before: str | None,
    evidence: Findings,
    *,
    job: Job,
    effects: Effects = ALL_DETERMINED,
) -> ObservationValue:
    """The gain if these variables were known at the decision `before`, or else at the next one."""
    if not names:
        raise InvalidQueryError("name at least one variable to observe")
    network, solver = engine.network, solver_of(engine)
    variables = tuple(_find(network, name, VariableType.DISCRETE) for name in names)
    known = read_case(solver, evidence)
    blind = solver.solve(known, job)
    decision = blind.decision if before is None else _find(network, before, VariableType.DECISION)
    if decision is None or known.observed[decision] >= 0:
        taken = "every decision" if before is None else quote(before)
        raise InvalidQueryError(f"{taken} is already taken, so no observation can come before it")
    _require_observable(network, variables, decision)
    without = blind.expected_utility
    informed = solver.solve(known, job, (decision, variables))
    # The gain may lie in a rare situation.
    effects.require_strategy(informed, known, each_rule=True)
    gain = informed.expected_utility - without
    is_rounding = gain <= ROUNDING * (abs(without) + solver.diagram.finest_worth)
    return ObservationValue(decision, 0.0 if is_rounding else gain, without)


def solver_of(engine: Engine) -> Solver:
    """Refuses a model in which no option is better than another."""
    if VariableType.UTILITY not in engine.network.other_types:
        raise InvalidQueryError(
            "this model has no utility, so no option is better than another; give it one with "
            "add_utility, or call decide with a table of payoffs"
        )
    check_actions(engine)
    return engine.solver()


def check_actions(engine: Engine) -> None:
    """Refuses the interventions that mean nothing in a diagram."""
    for index, action in engine.actions.items():
        variable = engine.network.variables[index]
        if variable.distribution.type is VariableType.DECISION:
            if not isinstance(action, int):
                raise InvalidQueryError(
                    f"{quote(variable.name)} is a decision, so `do` must give it one option"
                )
        elif holed := with_empty_rows(engine.network):
            raise InvalidQueryError(
                f"`do` on {quote(variable.name)} could lead to a case for which "
                f"{quote(holed[0].name)} has no probabilities; fill in its rows of zeros"
            )


def read_case(solver: Solver, evidence: Findings) -> Evidence:
    model = solver.diagram.model
    return read_findings(model, evidence) if evidence else model.blank


def _find(network: Network, name: str, needed: VariableType) -> int:
    index = find_variable(network, name)
    if network.variables[index].distribution.type is not needed:
        kind = "a decision" if needed is VariableType.DECISION else "a chance variable"
        raise InvalidQueryError(f"{quote(network.variables[index].name)} is not {kind}")
    return index


def _require_observable(network: Network, variables: Sequence[int], decision: int) -> None:
    ancestors: dict[int, int] = {}
    for variable in variables:
        spread(ancestors, variable, [variable], network.parents)
    if decision in ancestors:
        late, early = (quote(network.variables[at].name) for at in (ancestors[decision], decision))
        raise InvalidQueryError(
            f"{late} comes about after the decision {early}, so it cannot be observed before it"
        )
