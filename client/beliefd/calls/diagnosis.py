"""Which test to take next, what to do, and why."""

from collections.abc import Callable, Mapping, MutableMapping
from decimal import Decimal
from numbers import Real
from typing import Any

from beliefd.calls.operation import Mode, ModelCaller, operation
from beliefd.encoding.arguments import Names, names, one_name
from beliefd.encoding.evidence import Evidence, add_findings, state_name
from beliefd.errors import InvalidQueryError
from beliefd.results.diagnosis import Decision, EvidenceAccount, NextTests
from beliefd.v1 import diagnosis_pb2

Payoffs = Mapping[Any, Mapping[Any, float] | float]


class DiagnosisQueries(ModelCaller[Mode]):
    @operation
    async def value_of_information(
        self,
        targets: Names | None = None,
        evidence: Evidence | None = None,
        *,
        candidates: Names | None = None,
        costs: Mapping[str, float] | None = None,
        payoffs: Payoffs | None = None,
        do: Evidence | None = None,
        timeout: float | None = None,
    ) -> NextTests:
        """The candidates not yet observed, by how much each would tell about the targets.

        By default the targets are the model's faults, and the candidates its observations or, if it
        marks none, all variables without a role. Free tests come first and the rest by bits per
        cost: that in `costs`, or the model's own, or 1. With `payoffs`, as in `decide`, each test
        has a `value`, which ranks it in place of its bits.
        """
        request = diagnosis_pb2.ValueOfInformationRequest(
            model=self.reference, targets=names(targets)
        )
        add_findings(request.evidence, evidence)
        add_findings(request.do, do)
        if candidates is not None:
            request.candidates.SetInParent()
            request.candidates.variables.extend(names(candidates))
        if costs is not None:
            _put_numbers(request.costs, costs, str, "the costs")
        actions = [] if payoffs is None else _add_actions(request, payoffs)
        return NextTests(await self._link.call(request, timeout), actions)

    @operation
    async def decide(
        self,
        target: str,
        payoffs: Payoffs,
        evidence: Evidence | None = None,
        *,
        do: Evidence | None = None,
        timeout: float | None = None,
    ) -> Decision:
        """The action with the highest expected payoff: a number, or one per state of `target`."""
        request = diagnosis_pb2.DecideRequest(model=self.reference, target=one_name(target))
        actions = _add_actions(request, payoffs)
        add_findings(request.evidence, evidence)
        add_findings(request.do, do)
        return Decision(await self._link.call(request, timeout), actions)

    @operation
    async def explain_evidence(
        self,
        target: str,
        evidence: Evidence | None = None,
        *,
        do: Evidence | None = None,
        timeout: float | None = None,
    ) -> EvidenceAccount:
        """How far each finding moves the target, and whether the findings are at odds."""
        request = diagnosis_pb2.ExplainEvidenceRequest(
            model=self.reference, target=one_name(target)
        )
        add_findings(request.evidence, evidence)
        add_findings(request.do, do)
        return EvidenceAccount(await self._link.call(request, timeout))


def _add_actions(
    request: diagnosis_pb2.DecideRequest | diagnosis_pb2.ValueOfInformationRequest, payoffs: Payoffs
) -> list[Any]:
    """Returns the caller's own keys."""
    if not hasattr(payoffs, "items"):
        raise InvalidQueryError(
            "payoffs map each action to its payoff in each state, as in "
            f"{{'call': {{'yes': 10, 'no': -2}}, 'wait': 0}}; got a {type(payoffs).__name__}"
        )
    if not (actions := dict(payoffs.items())):
        raise InvalidQueryError("give at least one action, with a payoff for each state")
    for action, given in actions.items():
        added = request.actions.add(name=str(action))
        if isinstance(given, Real | Decimal):
            added.payoff = float(given)
        else:
            _put_numbers(added.payoffs, given, state_name, f"the payoffs of {action!r}")
    return list(actions)


def _put_numbers(
    field: MutableMapping[str, float], given: Any, name_of: Callable[[Any], str], what: str
) -> None:
    if not hasattr(given, "items"):
        raise InvalidQueryError(f"{what} must map names to numbers; got a {type(given).__name__}")
    for key, number in given.items():
        if (name := name_of(key)) in field:
            raise InvalidQueryError(f"{what} name {name!r} twice")
        try:
            field[name] = float(number)
        except (TypeError, ValueError, OverflowError):
            raise InvalidQueryError(f"{what} have {number!r} for {name!r}: not a number") from None
