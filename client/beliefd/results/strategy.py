"""The answers to `solve` and `value_of_observing`."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import islice, product
from math import prod
from typing import Any, Self

import numpy as np

from beliefd.encoding.arrays import unpack_codes
from beliefd.encoding.evidence import state_name
from beliefd.encoding.states import StateColumn
from beliefd.results.base import Answer, Tabular, missing, side_by_side
from beliefd.text import html
from beliefd.text.formatting import first_few
from beliefd.v1 import decisions_pb2, reference_pb2

_ROWS_SHOWN = 20
_POLICIES_SHOWN = 10


class Policy(Tabular, Mapping[Any, str]):
    """`policy[states]` is the best option, given a state for each of `known`.

    The states are a tuple in that order, or a dict, which may hold other variables too.
    """

    def __init__(self, model: reference_pb2.ModelVersion, message: decisions_pb2.Policy) -> None:
        super().__init__(model)
        self.decision = message.decision.variable
        self.options = tuple(message.decision.states)
        self.known = {each.variable: tuple(each.states) for each in message.known}
        """The observations and earlier decisions that matter, each with its states."""
        self._codes = unpack_codes(message.codes, len(self))

    def __len__(self) -> int:
        return prod(map(len, self.known.values()))

    def __iter__(self) -> Iterator[tuple[str, ...]]:
        return product(*self.known.values())

    def __getitem__(self, situation: Any) -> str:
        if isinstance(situation, Mapping):
            situation = tuple(situation[name] for name in self.known)
        given = situation if isinstance(situation, tuple) else (situation,)
        if len(given) != len(self.known):
            raise KeyError(f"give a state for each of {list(self.known)}; got {situation!r}")
        row = 0
        for state, states in zip(map(state_name, given), self.known.values(), strict=True):
            if state not in states:
                raise missing(state, states)
            row = row * len(states) + states.index(state)
        return self.options[int(self._codes[row]) - 1]

    def choices(self) -> list[str]:
        """The best option in every situation, with the last of `known` changing fastest."""
        return [self.options[code - 1] for code in self._codes.tolist()]

    def __repr__(self) -> str:
        if not self.known:
            return self._represent(f"{self.decision} = {self[()]}")
        rules = first_few(f"{'/'.join(states)}: {option}" for states, option in self.items())
        return self._represent(f"{self.decision} by {first_few(self.known)}", rules)

    def _html(self) -> str:
        rows = ((*states, option) for states, option in islice(self.items(), _ROWS_SHOWN + 1))
        table = html.table([*self.known, self.decision], rows, _ROWS_SHOWN)
        return table + self._caption(f"the best policy for {self.decision}")

    def _columns(self) -> dict[str, Any]:
        columns, repeats = [], len(self)
        for name, states in self.known.items():
            repeats //= len(states)
            codes = np.arange(1, len(states) + 1, dtype=np.min_scalar_type(len(states)))
            columns.append((name, StateColumn(states, np.resize(codes.repeat(repeats), len(self)))))
        best = StateColumn(self.options, self._codes)
        return side_by_side(columns, [(self.decision, best)])


class Strategy(Tabular):
    """The best strategy. As a table, it is the next decision's options."""

    def __init__(self, response: decisions_pb2.SolveResponse) -> None:
        super().__init__(response.model)
        self._response = response
        self.expected_utility = response.expected_utility
        self.order = list(response.order)
        """Every decision, first to last."""
        following = response.policies[0].decision if response.policies else None
        self.decision = following.variable if following else None
        """The next one; None once all are taken."""
        self.options = dict(
            zip(following.states if following else (), response.options, strict=True)
        )
        """The expected utility of taking each of its options now; -inf for a forbidden one."""
        self.best = response.best or None
        """The best of `options`. Its policy may do better, by waiting for an observation."""

    @cached_property
    def policy(self) -> dict[str, Policy]:
        """For each open decision, first to last."""
        model, policies = self._response.model, self._response.policies
        return {each.decision.variable: Policy(model, each) for each in policies}

    def __repr__(self) -> str:
        details = [f"expected utility {self.expected_utility:.6g}"]
        if self.decision is not None:
            options = first_few(f"{name}: {worth:.6g}" for name, worth in self.options.items())
            details.append(f"{self.decision} = {self.best} ({options})")
        return self._represent(*details)

    def _html(self) -> str:
        policies = (each._html() for each in islice(self.policy.values(), _POLICIES_SHOWN))
        rows = (
            (name, f"{worth:z.6g}", "best" if name == self.best else "")
            for name, worth in self.options.items()
        )
        options = html.table((self.decision, "expected utility", ""), rows) if self.decision else ""
        worth = self._caption(f"the best strategy is worth {self.expected_utility:z.6g}")
        return options + worth + "".join(policies)

    def _columns(self) -> dict[str, Any]:
        return {
            "option": list(self.options),
            "expected_utility": list(self.options.values()),
            "best": [option == self.best for option in self.options],
        }


class Gain(float, Answer):
    """A gain in expected utility: a float that also says where it came from."""

    def __new__(cls, response: decisions_pb2.ValueOfObservingResponse) -> Self:
        return super().__new__(cls, response.gain)

    def __init__(self, response: decisions_pb2.ValueOfObservingResponse) -> None:
        Answer.__init__(self, response.model)
        self.before = response.before
        """The decision before which the observation would be made."""
        self.expected_utility = response.expected_utility
        """Of the best strategy without it."""

    def __reduce__(self) -> tuple[type[float], tuple[float]]:
        return float, (float(self),)

    def _html(self) -> None:
        """A notebook shows the number."""
