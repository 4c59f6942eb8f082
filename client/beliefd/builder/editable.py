"""Reading and changing a network that exists already."""

from collections.abc import Iterable, Mapping
from math import prod
from typing import Any, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from beliefd.builder import editing
from beliefd.builder.annotations import Annotations, as_fields, put_annotations
from beliefd.builder.definitions import Definitions, in_order, numbers_of, state_names
from beliefd.builder.labels import Labels, labels_of
from beliefd.encoding.arguments import Names
from beliefd.encoding.distributions import kind_of
from beliefd.errors import InvalidModelError
from beliefd.results.table import Table
from beliefd.v1 import network_pb2, reference_pb2


class Editable(Definitions):
    """A change that is refused leaves the network as it was."""

    def table(self, name: str) -> Table:
        """The variable's numbers, as `Model.table` gives them."""
        return Table(reference_pb2.ModelVersion(), self._variable(name), self._states)

    def set_table(
        self,
        name: str,
        table: ArrayLike,
        *,
        parents: Names | None = None,
        states: Iterable[Any] | None = None,
    ) -> Self:
        """New numbers, laid out like `table(name).values`. Any variable takes a full table too.

        With `parents` or `states`, those change as well, and the table is a full one. A state
        that moves keeps its numbers in the other tables.
        """
        numbers, labels = numbers_of(name, "table", table), labels_of(table)
        order: list[int] = []
        followers: set[str] = set()
        with self._changing(name) as variable:
            name, kind = variable.name, kind_of(variable)
            if kind == "decision":
                raise InvalidModelError(f"variable {name!r} is a decision, and has no table")
            is_alike = parents is None and states is None
            if is_alike and self._put_as_shown(variable, numbers, labels):
                return self
            if states is not None and (new := state_names(name, states)) != self._states[name]:
                if order := editing.new_order(variable, new):
                    followers = {name, *self._dependants(name)}
                for follower in followers:
                    self._variable(follower)  # reads its numbers while the old order holds
                editing.set_states(variable, new)
            if kind == "gaussian" and not variable.states:
                raise InvalidModelError(
                    f"variable {name!r} is continuous: give numbers in the shape of its "
                    f"table's values, {self.table(name).values.shape}, or give it states"
                )
            if parents is not None:
                parents = in_order(name, parents)
                if variable.HasField("transition") and parents != variable.parents[:]:
                    raise InvalidModelError(
                        f"variable {name!r}: its transition has its parents as axes too; change "
                        "them with add_edge and remove_edge"
                    )
                if parents != variable.parents[:]:
                    variable.ClearField("unseen")
                editing.set_parents(variable, parents)
            self._states[name] = tuple(variable.states)
            axes = [*variable.parents, *[name] * bool(variable.states)]
            if kind == "utility" and numbers.shape[-1:] == (1,):
                numbers, labels = numbers[..., 0], labels.of_rows()
            self._check_table(name, "table", numbers, labels, axes)
            editing.put_table(variable, numbers)
        for follower in followers:
            editing.follow_order(self._variables[follower], self._states, name, order)
        return self

    def set_probability(
        self, name: str, state: Any, given: Mapping[str, Any] | None, value: float
    ) -> Self:
        """Set P(name = state | given). The rest of its row keep their proportions.

        For a noisy variable, `given` is one cause and sets its strength, or none for the leak.
        """
        with self._changing(name) as variable:
            self._require_parents(variable)
            editing.put_probability(variable, self._states, state, given or {}, value)
        return self

    def set_transition(self, name: str, table: ArrayLike, *, previous: Names | None = None) -> Self:
        """New numbers for the steps after the first, and perhaps new parents in the step before."""
        numbers = numbers_of(name, "transition", table)
        with self._changing(name) as variable:
            kept = variable.transition.previous
            if previous is not None and (previous := in_order(name, previous)) != kept[:]:
                kept[:] = previous
                variable.transition.ClearField("unseen")
            axes = [*variable.transition.previous, *variable.parents, variable.name]
            self._check_table(name, "transition", numbers, labels_of(table), axes)
            editing.put_transition(variable, self._states, numbers)
        return self

    def add_edge(self, parent: str, child: str) -> Self:
        """The parent becomes the table's last. It has no effect until the numbers are changed."""
        parent = self._known(parent)
        with self._changing(child) as variable:
            if parent in variable.parents:
                raise InvalidModelError(f"there is an edge from {parent!r} to {child!r} already")
            if variable.name in self._ancestry(parent):
                raise InvalidModelError(f"an edge from {parent!r} to {child!r} would form a cycle")
            self._require_parents(variable)
            editing.add_parent(variable, self._states, parent)
        return self

    def remove_edge(self, parent: str, child: str, *, state: Any = None) -> Self:
        """The child keeps its rows for this `state` of the parent, or else their plain mean."""
        with self._changing(child) as variable:
            if str(parent) not in variable.parents:
                raise InvalidModelError(f"there is no edge from {parent!r} to {child!r}")
            self._require_parents(variable)
            editing.remove_parent(variable, self._states, str(parent), state)
        return self

    def remove(self, name: str) -> Self:
        """Remove a variable and its edges, each as `remove_edge` does."""
        name = self._known(name)
        for child in self._dependants(name):
            with self._changing(child) as variable:
                if name in variable.transition.previous:
                    editing.remove_previous(variable, self._states, name)
                if name in variable.parents:
                    editing.remove_parent(variable, self._states, name, None)
                variable.rewired |= self._variables[name].hidden
        for each in self._states, self._variables, self._fills, self._transitions:
            each.pop(name, None)
        return self

    def rename(self, name: str, new_name: str) -> Self:
        name, new_name = self._known(name), str(new_name)
        if new_name in self._states:
            raise InvalidModelError(f"there is a variable {new_name!r} already")
        for variable in list(map(self._variable, {name, *self._dependants(name)})):
            editing.rename(variable, name, new_name)
        self._variables = {each.name: each for each in self._variables.values()}
        self._states = {each.name: tuple(each.states) for each in self._variables.values()}
        return self

    def annotate(self, name: str, **annotations: Unpack[Annotations]) -> Self:
        """Set a variable's `title`, `comment`, `position`, `role`, `faults` or `cost`."""
        put_annotations(self._variables[self._known(name)], as_fields(name, annotations))
        return self

    def _put_as_shown(
        self, variable: network_pb2.Variable, numbers: NDArray[np.float64], labels: Labels
    ) -> bool:
        """Keeps the variable's kind, if the numbers allow it. False if they need a full table."""
        if (kind := kind_of(variable)) not in ("noisy", "gaussian", "deterministic"):
            return False
        shown = self.table(variable.name)
        *cases, width = shape = shown.values.shape
        if numbers.shape not in (shape, (prod(cases), width)):
            return False
        # A full table can have as many rows as the strengths and the leak.
        if kind == "noisy" and labels.has_rows_for(variable.parents, self._states):
            return False
        if labels.by_axis:
            labels.check_like(variable.name, labels_of(shown.to_pandas()))
        if kind == "deterministic":
            return np.array_equal(numbers.reshape(shape), shown.values)
        editing.put_parameters(variable, self._states, numbers.reshape(shape))
        return True

    def _require_parents(self, variable: network_pb2.Variable) -> None:
        for parent in variable.parents:
            self._states_of(parent, variable.name)

    def _dependants(self, name: str) -> list[str]:
        return [
            child
            for child, variable in self._variables.items()
            if name in variable.parents or name in self._previous(child)
        ]

    def _ancestry(self, name: str) -> set[str]:
        """The variable and its ancestors."""
        found, waiting = {name}, [name]
        while waiting:
            parents = self._variables.keys() & self._variables[waiting.pop()].parents
            waiting += parents - found
            found |= parents
        return found
