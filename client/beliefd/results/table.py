"""The answer to `table`."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from beliefd.encoding import distributions
from beliefd.encoding.distributions import States
from beliefd.results.base import side_by_side
from beliefd.results.report import Listing, Report, Reported
from beliefd.text.formatting import earlier, first_few
from beliefd.v1 import network_pb2, reference_pb2


class Table(Reported):
    """One variable's numbers. `values` is a copy, which `Network.set_table` takes back."""

    def __init__(
        self, model: reference_pb2.ModelVersion, variable: network_pb2.Variable, states: States
    ) -> None:
        super().__init__(model)
        self.variable, self.title, self.comment = variable.name, variable.title, variable.comment
        self.kind = distributions.kind_of(variable)
        """One of "table", "deterministic", "noisy", "gaussian", "utility" and "decision"."""
        self.states = tuple(variable.states)
        self.parents = tuple(variable.parents)
        self.parent_states = {parent: tuple(states[parent]) for parent in self.parents}
        self.columns, self.values = _numbers(variable, states)
        """`values` has axes (*parents, variable), and `columns` names the last.

        A noisy variable has a row for each state of each cause, and then its leak. A continuous
        one has axes (*discrete parents, parameter). A utility has axes (*parents).
        """
        self.transition = (
            _later(model, variable, states) if variable.HasField("transition") else None
        )
        """In a dynamic network, its table at every step after the first."""

    @property
    def strengths(self) -> dict[str, NDArray[np.float64]]:
        """Of a noisy variable: by cause, views of `values` with axes (cause, variable)."""
        if self.kind != "noisy":
            return {}
        ends = np.cumsum([len(states) for states in self.parent_states.values()], dtype=int)
        return dict(zip(self.parents, np.split(self.values, ends), strict=False))

    @property
    def leak(self) -> NDArray[np.float64] | None:
        return self.values[-1] if self.kind == "noisy" else None

    def __repr__(self) -> str:
        given = f" | {first_few(self.parents)}" if self.parents else ""
        return f"<Table of {self.variable}{given}: {self.kind}, shape {self.values.shape}>"

    def to_pandas(self) -> Any:
        """A row for each case of the parents, and a column for each state."""
        import pandas

        names, cases = self._label_names(), list(self._labels())
        index: Any = None
        if len(names) == 1:
            index = pandas.Index([label for (label,) in cases], name=names[0])
        elif names:
            index = pandas.MultiIndex.from_tuples(cases, names=names)
        return pandas.DataFrame(self._rows(), index, pandas.Index(self.columns, name=self.variable))

    def report(self) -> Report:
        yield f"{self.variable}: {self.title}" if self.title else self.variable
        yield from filter(None, self.comment.splitlines())
        yield from self._listings()
        if self.transition:
            yield "At every step after the first:"
            yield from self.transition._listings()

    def _listings(self) -> Report:
        if self.kind == "decision":
            known = f", knowing {', '.join(self.parents)}" if self.parents else ""
            yield f"A decision among {', '.join(self.states)}{known}."
            return
        if self.kind == "noisy":
            yield "Each row is what one cause alone brings about. The strongest effect wins."
        cases = zip(self._labels(), self._rows(), strict=True)
        rows = ([*labels, *(f"{each:.6g}" for each in row.tolist())] for labels, row in cases)
        yield Listing([*self._label_names(), *self.columns], rows)

    def _columns(self) -> dict[str, Any]:
        labels = map(list, zip(*self._labels(), strict=True))
        return side_by_side(
            zip(self._label_names(), labels, strict=True),
            zip(self.columns, self._rows().T, strict=True),
        )

    def _rows(self) -> NDArray[np.float64]:
        return self.values.reshape(-1, len(self.columns)) if self.columns else np.empty((1, 0))

    def _label_names(self) -> list[str]:
        if self.kind == "noisy":
            return ["cause", "state"]
        return [parent for parent, states in self.parent_states.items() if states and self.columns]

    def _labels(self) -> Iterator[tuple[str, ...]]:
        if self.kind != "noisy":
            return product(*map(self.parent_states.__getitem__, self._label_names()))
        causes = [(name, state) for name, states in self.parent_states.items() for state in states]
        return iter([*causes, ("(leak)", "")])


def _numbers(
    variable: network_pb2.Variable, states: States
) -> tuple[Sequence[str], NDArray[np.float64]]:
    arrays = {
        name: each.get() for name, each in distributions.fields_by_case(variable, states).items()
    }
    own = tuple(variable.states)
    match distributions.kind_of(variable):
        case "table":
            return own, arrays["table"]
        case "deterministic":
            return own, distributions.function_table(variable, states)
        case "noisy":
            effects = (
                each.get() for each in distributions.strength_fields(variable, states).values()
            )
            return own, np.vstack([*effects, distributions.leak_of(variable)])
        case "utility":
            return ("utility",), arrays["utilities"]
        case "gaussian":
            weights = [f"weight of {parent}" for parent in variable.parents if not states[parent]]
            parts = arrays["intercept"][..., None], arrays["weights"], arrays["variance"][..., None]
            return ("intercept", *weights, "variance"), np.concatenate(parts, axis=-1)
    return (), np.empty(0)


def _later(
    model: reference_pb2.ModelVersion, variable: network_pb2.Variable, states: States
) -> Table:
    before = {earlier(name): states[name] for name in variable.transition.previous}
    later = network_pb2.Variable(
        name=variable.name,
        states=variable.states,
        parents=[*before, *variable.parents],
        table=variable.transition.table,
    )
    return Table(model, later, {**states, **before})
