"""The answer to `mpe` and `marginal_map`."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from math import exp
from typing import Any

from beliefd.results.base import Tabular, missing, side_by_side
from beliefd.text import html
from beliefd.text.formatting import first_few
from beliefd.v1 import inference_pb2

Fetch = Callable[[float | None], float | None]
"""Asks the server for ln P(evidence), within so many seconds or else the call's own timeout."""

_SECONDS_TO_DISPLAY = 2.0


class _LogEvidence:
    """Known, or fetched on first use. An explanation shares it with its runners-up."""

    def __init__(self, known: float | None, fetch: Fetch | None) -> None:
        self.known, self._fetch = known, fetch

    def __reduce__(self) -> tuple[type, tuple[float | None, None]]:
        return _LogEvidence, (self.get(), None)

    def get(self, hurry: float | None = None) -> float | None:
        if fetch := self._fetch:
            self.known = fetch(hurry)
            if self.known is not None or hurry is None:
                self._fetch = None
        return self.known


class Explanation(Tabular):
    """A most probable assignment of states. As a data frame: a row for it and each runner-up."""

    def __init__(
        self, response: inference_pb2.MpeResponse, fetch: Fetch | None = None, rank: int = 0
    ) -> None:
        super().__init__(response.model)
        own = response.explanations[rank]
        self.assignment = dict(zip(response.variables[:], own.states[:], strict=True))
        """A state for each variable explained, the observed ones too."""
        self.log_joint = own.log_joint
        """ln P(assignment, evidence)."""
        self.proved = response.proved or not response.HasField("proved")
        """False if this is only the best found in time, which `method="auto"` allows."""
        self.log_upper_bound = own.log_joint if self.proved else response.log_upper_bound
        """The true explanation of this rank has a `log_joint` of at most this."""
        known = response.HasField("log_evidence")
        self._evidence = _LogEvidence(response.log_evidence if known else None, fetch)
        self._probability = own.probability if known else None
        later = () if rank else range(1, len(response.explanations))
        self.runners_up = [Explanation(response, rank=each) for each in later]
        """The next most probable assignments, best first."""
        for runner_up in self.runners_up:
            runner_up._evidence = self._evidence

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
        if self._probability is not None or self._evidence.known is None:
            return self._probability
        return exp(min(self.log_joint - self._evidence.known, 0.0))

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
