"""The answers to `value_of_information`, `decide` and `explain_evidence`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, islice
from typing import Any, NamedTuple, overload

from beliefd.results.base import Tabular, side_by_side
from beliefd.results.diagnosis_reports import list_impacts, list_tests, verdict
from beliefd.results.mixture import Mixture
from beliefd.results.report import Listing, Report, Reported
from beliefd.text.formatting import first_few, probability
from beliefd.v1 import diagnosis_pb2, inference_pb2

Distribution = dict[str, float]
"""A probability for each state."""


class Outcome(NamedTuple):
    """One result that a test could have."""

    probability: float
    """P(outcome | evidence)."""
    posterior: dict[str, Distribution]
    """P(target | evidence, outcome), for each target."""


class Fault(NamedTuple):
    """A state in which something is wrong."""

    variable: str
    state: str
    probability: float


class NextTest:
    """Observing one more variable."""

    def __init__(
        self,
        response: diagnosis_pb2.ValueOfInformationResponse,
        keys: Mapping[str, Any],
        rank: int,
        first_outcome: int,
    ) -> None:
        self._response, self._keys, self._first_outcome = response, keys, first_outcome
        self._test = test = response.tests[rank]
        self.variable = test.variable
        self.bits = test.bits
        """The expected reduction of the targets' entropy."""
        self.cost = test.cost
        self.value = test.value if test.HasField("value") else None
        """With payoffs, the gain in expected payoff from observing it before acting."""

    @property
    def actions(self) -> dict[str, Any]:
        """With payoffs, the best action after each of `outcomes`."""
        pairs = zip(self._test.outcomes, self._test.actions, strict=False)
        return {state: self._keys[action] for state, action in pairs if state in self.outcomes}

    @cached_property
    def outcomes(self) -> dict[str, Outcome]:
        """By the variable's state, for those that the evidence allows."""
        outcomes = enumerate(self._test.outcomes, self._first_outcome)
        return {
            state: Outcome(probability, self._posterior(at))
            for at, state in outcomes
            if (probability := self._response.probabilities[at])
        }

    def __repr__(self) -> str:
        return f"<NextTest {self._summary()}, cost {self.cost:g}>"

    def _summary(self) -> str:
        worth = "" if self.value is None else f"worth {self.value:.4g}, "
        return f"{self.variable}: {worth}{self.bits:.4g} bits"

    def _posterior(self, outcome: int) -> dict[str, Distribution]:
        targets = self._response.targets
        width = sum(len(target.states) for target in targets)
        row = iter(self._response.posteriors[outcome * width : (outcome + 1) * width])
        return {
            each.variable: dict(zip(each.states, islice(row, len(each.states)), strict=True))
            for each in targets
        }


class NextTests(Reported, Sequence[NextTest]):
    """Tests, best first."""

    def __init__(
        self, response: diagnosis_pb2.ValueOfInformationResponse, actions: list[Any]
    ) -> None:
        super().__init__(response.model)
        self._keys = {str(action): action for action in actions}
        self._response = response

    @cached_property
    def posterior(self) -> dict[str, Distribution]:
        """P(target | evidence), for each target, before any test."""
        return {each.variable: _distribution(each) for each in self._response.targets}

    @cached_property
    def faults(self) -> list[Fault]:
        """Those that the model marks, the likeliest first."""
        return [
            Fault(each.variable, each.state, each.probability) for each in self._response.faults
        ]

    def report(self, top: int | None = None) -> Report:
        if faults := self.faults[:top]:
            rows = ((f"{name}={state}", probability(chance)) for name, state, chance in faults)
            yield Listing(("fault", "probability"), rows)
        if self:
            yield list_tests(self[:top], list(self.posterior))
        else:
            yield "No test is left: every candidate has been observed."

    def __len__(self) -> int:
        return len(self._response.tests)

    @overload
    def __getitem__(self, rank: int) -> NextTest: ...

    @overload
    def __getitem__(self, rank: slice) -> list[NextTest]: ...

    def __getitem__(self, rank: int | slice) -> NextTest | list[NextTest]:
        return self._tests[rank]

    def __eq__(self, other: object) -> bool:
        return self._tests == list(other) if isinstance(other, Sequence) else NotImplemented

    def __repr__(self) -> str:
        shown = first_few(test._summary() for test in self)
        return self._represent(shown or "none left")

    @cached_property
    def _tests(self) -> list[NextTest]:
        firsts = accumulate((len(test.outcomes) for test in self._response.tests), initial=0)
        return [
            NextTest(self._response, self._keys, *pair)
            for pair in islice(enumerate(firsts), len(self))
        ]

    def _columns(self) -> dict[str, Any]:
        names = ["variable", *["value"] * bool(self._keys), "bits", "cost"]
        return {name: [getattr(test, name) for test in self] for name in names}


class Decision(Tabular):
    """The best action. Actions are named by the caller's own keys."""

    def __init__(self, response: diagnosis_pb2.DecideResponse, actions: list[Any]) -> None:
        super().__init__(response.model)
        self.action = next(each for each in actions if str(each) == response.action)
        self.expected: dict[Any, float] = dict(zip(actions, response.expected, strict=True))
        """Each action's expected payoff."""
        self.posterior = _distribution(response.posterior)
        """P(target | evidence)."""

    def __repr__(self) -> str:
        expected = first_few(f"{action}: {payoff:.6g}" for action, payoff in self.expected.items())
        return self._represent(str(self.action), f"expected {expected}")

    def _columns(self) -> dict[str, Any]:
        return {
            "action": list(self.expected),
            "expected": list(self.expected.values()),
            "best": [action == self.action for action in self.expected],
        }


@dataclass(frozen=True)
class Impact:
    """What one finding does to the target."""

    variable: str
    bits: float
    """The Kullback-Leibler divergence of the posterior from `without`."""
    without: Any
    """P(target | the other findings), in the form of the account's `posterior`."""
    weight: float | None = None
    """What it adds to the log odds of the account's `state`. None for a continuous target."""

    def __str__(self) -> str:
        size = f"{self.bits:.4g} bits" if self.weight is None else f"{self.weight:+.4g}"
        return f"{self.variable}: {size}"


class EvidenceAccount(Reported):
    """What a posterior rests on."""

    def __init__(self, response: diagnosis_pb2.ExplainEvidenceResponse) -> None:
        super().__init__(response.model)
        self.target = response.posterior.variable
        target = response.posterior
        self.posterior: Any = _distribution(target) or Mixture.from_message(target.mixture)
        """P(target | evidence): by state, or for a continuous target a `Mixture`."""
        self.impacts = [
            Impact(
                each.variable,
                each.bits,
                dict(zip(target.states, each.without, strict=True))
                or Mixture.from_message(each.mixture_without),
                each.weight if each.HasField("weight") else None,
            )
            for each in response.impacts
        ]
        """One for each finding, the strongest first."""
        self.state = response.state or None
        """The target's likeliest state, which the weights are for."""
        self.conflict = response.conflict
        """ln(product of P(finding) / P(all findings))."""
        self.rarity = response.rarity if response.HasField("rarity") else None
        """The share of the model's own cases that conflict as much. None if too costly to tell."""
        self.at_odds = None if self.rarity is None else response.at_odds
        """Whether the conflict is rare. At most 5% of the model's own cases get this verdict."""
        self.log_evidence = response.log_evidence
        """ln P(evidence)."""

    def __repr__(self) -> str:
        impacts = first_few(map(str, self.impacts))
        conflict = f"conflict={self.conflict:.6g}", f"at_odds={self.at_odds}"
        return self._represent(impacts or "no findings", *conflict)

    def report(self) -> Report:
        yield list_impacts(self.target, self.posterior, self.impacts)
        if self.state:
            yield f"A weight is what a finding adds to the log odds of {self.target}={self.state}."
        yield verdict(self.conflict, self.rarity, self.at_odds)

    def _columns(self) -> dict[str, Any]:
        impacts = self.impacts
        if isinstance(self.posterior, Mixture):
            without = {
                f"{self.target} {part} without": [getattr(each.without, part) for each in impacts]
                for part in ("mean", "variance")
            }
        else:
            without = {
                f"{self.target}={state} without": [each.without[state] for each in impacts]
                for state in self.posterior
            }
        return side_by_side(
            [("variable", [each.variable for each in impacts])],
            [("weight", [each.weight for each in impacts])] if self.state else [],
            [("bits", [each.bits for each in impacts])],
            without.items(),
        )


def _distribution(marginal: inference_pb2.Marginal) -> Distribution:
    return dict(zip(marginal.states, marginal.probabilities, strict=True))
