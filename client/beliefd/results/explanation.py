"""The answer to `mpe` and `marginal_map`."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from itertools import islice
from math import exp
from typing import Any

from beliefd.results.base import Answer, Tabular, missing, side_by_side
from beliefd.results.layout import Layout, unpacked
from beliefd.text import html
from beliefd.text.formatting import first_few
from beliefd.v1 import inference_pb2, reference_pb2

Fetch = Callable[[float | None], float | None]
"""Asks the server for ln P(evidence), within so many seconds or else the call's own timeout."""

_SECONDS_TO_DISPLAY = 2.0


class LogEvidence:
    """Known, or fetched on first use. An explanation shares it with its runners-up."""

    def __init__(self, known: float | None, fetch: Fetch | None, is_quick: bool = False) -> None:
        self.known, self._fetch, self._is_quick = known, fetch, is_quick

    def __reduce__(self) -> tuple[type, tuple[float | None, None]]:
        return LogEvidence, (self.get(), None)

    def at_hand(self) -> float | None:
        return self.get() if self._is_quick else self.known

    def get(self, hurry: float | None = None) -> float | None:
        if fetch := self._fetch:
            self.known = fetch(hurry)
            if self.known is not None or hurry is None:
                self._fetch = None
        return self.known


class Explanation(Tabular):
    """A most probable assignment of states. As a data frame: a row for it and each runner-up."""

    proved = True
    """False if this is only the best found in time, which `method="auto"` allows."""
    _probability: float | None = None

    def __init__(
        self,
        model: reference_pb2.ModelVersion,
        spell_out: Callable[[], dict[str, str]],
        log_joint: float,
        log_evidence: LogEvidence,
    ) -> None:
        Answer.__init__(self, model)
        self._spell_out, self._evidence = spell_out, log_evidence
        self.log_joint = log_joint
        """ln P(assignment, evidence)."""
        self.log_upper_bound = log_joint
        """The true explanation of this rank has a `log_joint` of at most this."""
        self.runners_up: list[Explanation] = []
        """The next most probable assignments, best first."""

    @classmethod
    def from_message(
        cls, response: inference_pb2.MpeResponse, layout: Layout | None, fetch: Fetch
    ) -> "Explanation":
        """`layout` is for packed states, and `fetch` for an ln P(evidence) that was deferred."""
        is_known = response.HasField("log_evidence")
        evidence = LogEvidence(
            response.log_evidence if is_known else None,
            fetch if response.evidence_deferred else None,
        )
        ranked = []
        for each in response.explanations:
            if layout and each.packed_states:
                spell_out = partial(layout.assignment, unpacked("H", each.packed_states))
            else:
                spell_out = partial(_named, response, each)
            ranked.append(result := cls(response.model, spell_out, each.log_joint, evidence))
            result._probability = each.probability if is_known else None
            if response.HasField("proved") and not response.proved:
                result.proved, result.log_upper_bound = False, response.log_upper_bound
        ranked[0].runners_up = ranked[1:]
        return ranked[0]

    @cached_property
    def assignment(self) -> dict[str, str]:
        """A state for each variable explained, the observed ones too."""
        return self._spell_out()

    @property
    def log_evidence(self) -> float | None:
        """ln P(evidence), or None if the server cannot compute it in time.

        For a large model, the first use asks the server and waits.
        """
        return self._evidence.get()

    @property
    def probability(self) -> float | None:
        """P(assignment | evidence), by way of `log_evidence`, and None where that is."""
        self._evidence.get()
        return self._probability_if_known()

    def _probability_if_known(self) -> float | None:
        if self._probability is not None or (log_evidence := self._evidence.at_hand()) is None:
            return self._probability
        return exp(min(self.log_joint - log_evidence, 0.0))

    def __getitem__(self, variable: str) -> str:
        if variable not in self.assignment:
            raise missing(variable, self.assignment)
        return self.assignment[variable]

    def __iter__(self) -> Iterator[str]:
        return iter(self.assignment)

    def __repr__(self) -> str:
        details = [first_few(f"{name}={state}" for name, state in self.assignment.items())]
        if (probability := self._probability_if_known()) is not None:
            details.append(f"probability={probability:.4g}")
        return self._represent(*details, f"log_joint={self.log_joint:.6g}")

    def _assumptions(self) -> list[str]:
        doubt = f"not proved, log_upper_bound={self.log_upper_bound:.6g}"
        return [*super()._assumptions(), *([] if self.proved else [doubt])]

    def _html(self) -> str:
        ranked = [self, *self.runners_up][: html.MAX_COLUMNS]
        self._evidence.get(_SECONDS_TO_DISPLAY)
        shown = islice(self.assignment, html.MAX_ROWS)
        rows: list[Sequence[object]] = [
            ["P(this | evidence)", *(each._probability_if_known() for each in ranked)],
            ["ln P(this, evidence)", *(each.log_joint for each in ranked)],
            *([name, *(each[name] for each in ranked)] for name in shown),
        ]
        ranks = ["", *(f"#{rank}" for rank in range(1, len(ranked) + 1))]
        return html.table(ranks, rows) + self._caption(f"{len(self.assignment):,} variables")

    def _columns(self) -> dict[str, Any]:
        ranked = [self, *self.runners_up]
        doubts = [("proved", False), ("log_upper_bound", self.log_upper_bound)]
        return side_by_side(
            ((name, [each[name] for each in ranked]) for name in self.assignment),
            [
                ("probability", [each.probability for each in ranked]),
                ("log_joint", [each.log_joint for each in ranked]),
            ],
            [] if self.proved else [(name, [value] * len(ranked)) for name, value in doubts],
        )


def _named(response: inference_pb2.MpeResponse, own: inference_pb2.Explanation) -> dict[str, str]:
    return dict(zip(response.variables[:], own.states[:], strict=True))
