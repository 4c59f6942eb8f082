"""The answer to `diff`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from beliefd.results.report import Listing, Report, Reported
from beliefd.text.formatting import probability
from beliefd.v1 import review_pb2

if TYPE_CHECKING:
    from beliefd.errors import BeliefdError
    from beliefd.results.batch import PosteriorBatch

_HEADINGS = ("change", "variable", "detail")


@dataclass(frozen=True)
class Move:
    """The probability that moved most in one case."""

    row: int
    """The case's position."""
    variable: str
    state: str
    before: float
    after: float

    @property
    def change(self) -> float:
        return abs(self.after - self.before)


class Difference(Reported):
    """From one version to another. It is true if anything differs."""

    def __init__(self, response: review_pb2.DiffResponse) -> None:
        super().__init__(response.model)
        self.before = f"{response.model.id}@{response.model.version}"
        self.after = f"{response.other.id}@{response.other.version}"
        self.added_variables = response.added_variables[:]
        self.removed_variables = response.removed_variables[:]
        self.added_edges = [(each.parent, each.child) for each in response.added_edges]
        self.removed_edges = [(each.parent, each.child) for each in response.removed_edges]
        self.changed_states = {
            each.variable: (tuple(each.before), tuple(each.after))
            for each in response.changed_states
        }
        """Each variable's states before and after."""
        self.changed_tables = {each.variable: each.change for each in response.changed_tables}
        """The largest absolute change, largest first. NaN where no numbers can be compared."""
        self.other_changes = {each.variable: each.fields[:] for each in response.other_changes}
        """What else differs about a variable, such as "title" or "kind"."""
        self.cases: list[Move] = []
        """With `rows`, those whose answers move most."""
        self.errors: dict[str, dict[int, BeliefdError]] = {"before": {}, "after": {}}
        """The rows that each version could not answer, by position."""

    def __bool__(self) -> bool:
        return any(self._changes())

    def __repr__(self) -> str:
        count = sum(1 for _ in self._changes())
        return f"<Difference from {self.before} to {self.after}: {count:,} changes>"

    def report(self) -> Report:
        yield f"From {self.before} to {self.after}{':' if self else ', nothing differs.'}"
        if self:
            yield Listing(_HEADINGS, self._changes())
        if self.cases:
            rows = (
                (it.row, f"{it.variable}={it.state}", *map(probability, (it.before, it.after)))
                for it in self.cases
            )
            yield Listing(("row", "moves most", "before", "after"), rows)
        for reference, errors in zip((self.before, self.after), self.errors.values(), strict=True):
            if errors:
                first = min(errors)
                yield f"{reference} fails on {len(errors):,} of the rows."
                yield f"The first is row {first}: {errors[first]}"

    def _compare_cases(
        self, before: PosteriorBatch, after: PosteriorBatch, top: int | None
    ) -> None:
        import numpy as np

        self.errors = {"before": before.errors, "after": after.errors}
        columns = [
            (name, state)
            for name in filter(after.__contains__, before)
            for state in dict.fromkeys(before.variables[name] + after.variables[name]) or ["mean"]
        ]

        def column(batch: PosteriorBatch, name: str, state: str) -> Any:
            is_held = state in (batch.variables[name] or ["mean"])
            return batch[name, state] if is_held else np.zeros(len(batch))

        largest, moved = np.zeros(len(before)), np.zeros(len(before), int)
        for at, labels in enumerate(columns):
            change = np.abs(column(after, *labels) - column(before, *labels))
            if not (before.variables[name := labels[0]] or after.variables[name]):
                # A mean's move counts in standard deviations.
                spread = np.maximum(before[name].std, after[name].std)
                change = np.divide(change, spread, out=np.sign(change), where=spread > 0)
            # Of two states that move alike, the first is named, whatever the rounding.
            is_larger = change > largest * (1 + 1e-9)
            largest[is_larger], moved[is_larger] = change[is_larger], at
        largest[[*before.errors, *after.errors]] = 0
        for row in np.argsort(-largest, kind="stable")[: np.count_nonzero(largest)][:top].tolist():
            name, state = columns[moved[row]]
            old, new = (float(column(batch, name, state)[row]) for batch in (before, after))
            self.cases.append(Move(row, name, state, old, new))

    def _changes(self) -> Iterator[tuple[str, str, str]]:
        yield from (("added variable", name, "") for name in self.added_variables)
        yield from (("removed variable", name, "") for name in self.removed_variables)
        yield from (("added edge", child, f"from {parent}") for parent, child in self.added_edges)
        for parent, child in self.removed_edges:
            yield "removed edge", child, f"from {parent}"
        for name, (before, after) in self.changed_states.items():
            yield "states", name, f"{', '.join(before)} -> {', '.join(after)}"
        for name, change in self.changed_tables.items():
            yield "table", name, f"by up to {change:.6g}" if change == change else "not comparable"
        yield from (("other", name, ", ".join(each)) for name, each in self.other_changes.items())

    def _columns(self) -> dict[str, Any]:
        changes = list(self._changes())
        return {name: [each[at] for each in changes] for at, name in enumerate(_HEADINGS)}
