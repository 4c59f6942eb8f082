"""The answer to `mpe` and `marginal_map`."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from beliefd.results.base import Tabular, missing, side_by_side
from beliefd.text import html
from beliefd.text.formatting import first_few
from beliefd.v1 import inference_pb2


class Explanation(Tabular):
    """A most probable assignment of states. As a data frame: a row for it and each runner-up."""

    def __init__(self, response: inference_pb2.MpeResponse, rank: int = 0) -> None:
        super().__init__(response.model)
        own = response.explanations[rank]
        self.assignment = dict(zip(response.variables[:], own.states[:], strict=True))
        """A state for each variable explained, the observed ones too."""
        self.log_joint = own.log_joint
        """ln P(assignment, evidence)."""
        known = response.HasField("log_evidence")
        self.log_evidence = response.log_evidence if known else None
        """ln P(evidence); None where the server could afford the explanation but not this."""
        self.probability = own.probability if known else None
        """P(assignment | evidence); None where `log_evidence` is."""
        later = () if rank else range(1, len(response.explanations))
        self.runners_up = [Explanation(response, each) for each in later]
        """The next most probable assignments, best first."""

    def __getitem__(self, variable: str) -> str:
        if variable not in self.assignment:
            raise missing(variable, self.assignment)
        return self.assignment[variable]

    def __iter__(self) -> Iterator[str]:
        return iter(self.assignment)

    def __repr__(self) -> str:
        details = [first_few(f"{name}={state}" for name, state in self.assignment.items())]
        if self.probability is not None:
            details.append(f"probability={self.probability:.4g}")
        return self._represent(*details, f"log_joint={self.log_joint:.6g}")

    def _html(self) -> str:
        ranked = [self, *self.runners_up][: html.MAX_COLUMNS]
        shown = islice(self.assignment, html.MAX_ROWS)
        rows: list[Sequence[object]] = [
            ["P(this | evidence)", *(each.probability for each in ranked)],
            ["ln P(this, evidence)", *(each.log_joint for each in ranked)],
            *([name, *(each[name] for each in ranked)] for name in shown),
        ]
        ranks = ["", *(f"#{rank}" for rank in range(1, len(ranked) + 1))]
        return html.table(ranks, rows) + self._caption(f"{len(self.assignment):,} variables")

    def _columns(self) -> dict[str, Any]:
        ranked = [self, *self.runners_up]
        return side_by_side(
            ((name, [each[name] for each in ranked]) for name in self.assignment),
            [
                ("probability", [each.probability for each in ranked]),
                ("log_joint", [each.log_joint for each in ranked]),
            ],
        )
