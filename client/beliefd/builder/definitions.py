"""The variables of a network under construction, as messages, and the checks of their shapes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from math import prod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from beliefd.builder.confounding import has_open_effects
from beliefd.builder.labels import Labels
from beliefd.encoding.arguments import Names, names
from beliefd.encoding.arrays import put_doubles
from beliefd.encoding.evidence import state_name
from beliefd.errors import InvalidModelError
from beliefd.text.intervals import edges_of
from beliefd.v1 import network_pb2

_Fill = Callable[[network_pb2.Variable], None]


class Definitions:
    def __init__(self) -> None:
        self._states: dict[str, tuple[str, ...]] = {}
        self._variables: dict[str, network_pb2.Variable] = {}
        # Numbers can be checked against the parents' states only once those are known, so they
        # wait here until the variable is needed.
        self._fills: dict[str, _Fill] = {}
        self._transitions: dict[str, tuple[list[str], NDArray[np.float64], Labels]] = {}

    @classmethod
    def from_message(cls, message: network_pb2.Network) -> Self:
        """From a protobuf message, of which it keeps a copy."""
        network, own = cls(), network_pb2.Network()
        own.CopyFrom(message)
        for variable in own.variables:
            network._keep(variable)
        return network

    def to_message(self) -> network_pb2.Network:
        """The network as a protobuf message."""
        if unexpected := [name for name in self._transitions if name not in self._states]:
            raise InvalidModelError(f"{unexpected[0]!r} has a transition, but was never added")
        return network_pb2.Network(variables=list(map(self._variable, self._states)))

    @property
    def variables(self) -> dict[str, tuple[str, ...]]:
        """{name: (state, ...)}."""
        return dict(self._states)

    @property
    def edges(self) -> list[tuple[str, str]]:
        """Each (parent, child)."""
        return [(parent, name) for name, each in self._variables.items() for parent in each.parents]

    def __len__(self) -> int:
        return len(self._states)

    def _declare(
        self,
        name: str,
        states: Iterable[Any],
        parents: list[str],
        edges: Iterable[float] | None,
        fill: _Fill,
    ) -> Self:
        name = str(name)
        states = list(states) if isinstance(states, Iterator) else states
        own = state_names(name, states)
        if edges is None and all(hasattr(state, "closed") for state in states):  # pandas.Interval
            edges = edges_of(own)
        bounds = [] if edges is None else numbers_of(name, "edges", list(edges)).ravel().tolist()
        self._keep(network_pb2.Variable(name=name, states=own, parents=parents, edges=bounds))
        self._fills[name] = fill
        return self

    def _keep(self, variable: network_pb2.Variable) -> None:
        if (name := variable.name) in self._states:
            raise InvalidModelError(f"variable {name!r} is added twice")
        self._states[name], self._variables[name] = tuple(variable.states[:]), variable

    def _variable(self, name: str) -> network_pb2.Variable:
        """Its message, with all its numbers."""
        name = self._known(name)
        if name in self._fills or name in self._transitions:
            variable = _copy(self._variables[name])
            if name in self._fills:
                self._fills[name](variable)
            if name in self._transitions:
                previous, table, labels = self._transitions[name]
                axes = [*previous, *variable.parents, name]
                self._check_table(name, "transition", table, labels, axes)
                variable.transition.previous.extend(previous)
                put_doubles(variable.transition, "table", table)
            self._variables[name] = variable
            self._fills.pop(name, None)
            self._transitions.pop(name, None)
        return self._variables[name]

    @contextmanager
    def _changing(self, name: str) -> Iterator[network_pb2.Variable]:
        """A copy to change, which takes the variable's place unless an error is raised."""
        variable = _copy(self._variable(name))
        try:
            yield variable
            old = self._variables[variable.name]
            if set(old.parents) != set(variable.parents) and has_open_effects(old, self._variables):
                variable.rewired = True
            self._variables[variable.name] = variable
        finally:
            self._states[variable.name] = tuple(self._variables[variable.name].states)

    def _previous(self, name: str) -> Sequence[str]:
        """Its parents in the step before."""
        if name in self._transitions:
            return self._transitions[name][0]
        return self._variables[name].transition.previous

    def _known(self, name: str) -> str:
        if (name := str(name)) not in self._states:
            near = get_close_matches(name, self._states)
            hint = f"; did you mean {' or '.join(map(repr, near))}?" if near else ""
            raise InvalidModelError(f"the network has no variable {name!r}{hint}")
        return name

    def _states_of(self, parent: str, child: str) -> tuple[str, ...]:
        if parent not in self._states:
            raise InvalidModelError(f"variable {child!r}: its parent {parent!r} was never added")
        return self._states[parent]

    def _check_shape(self, name: str, what: str, array: NDArray[Any], axes: Sequence[str]) -> None:
        """Flattening would hide swapped axes. One row for each case of the parents is fine too."""
        shape = tuple(len(self._states_of(axis, name)) for axis in axes)
        if 0 in shape:  # registering says what is wrong with an axis that has no states
            return
        if array.shape not in (shape, (prod(shape[:-1]), *shape[-1:]), (prod(shape),)):
            raise InvalidModelError(
                f"variable {name!r}: the {what} has shape {array.shape}, "
                f"but its axes ({', '.join(axes)}) need {shape}"
            )

    def _check_table(
        self, name: str, what: str, array: NDArray[Any], labels: Labels, axes: Sequence[str]
    ) -> None:
        self._check_shape(name, what, array, axes)
        labels.check(name, axes, self._states)


def state_names(name: str, states: Iterable[Any]) -> tuple[str, ...]:
    if isinstance(states, str | set | frozenset) or not isinstance(states, Iterable):
        raise InvalidModelError(f"variable {name!r}: states are a list of names, in order")
    return tuple(map(state_name, states))


def numbers_of(name: str, what: str, given: ArrayLike) -> NDArray[np.float64]:
    """A copy, so that the caller may go on to reuse their array."""
    try:
        return np.array(given, np.float64)
    except (TypeError, ValueError):
        raise InvalidModelError(
            f"variable {name!r}: the {what} must be numbers, in rows of equal length"
        ) from None


def in_order(name: str, parents: Names | None) -> list[str]:
    if isinstance(parents, set | frozenset) and len(parents) > 1:
        raise InvalidModelError(f"variable {name!r}: parents are a list, in the order of its axes")
    return names(parents)


def _copy(variable: network_pb2.Variable) -> network_pb2.Variable:
    copy = network_pb2.Variable()
    copy.CopyFrom(variable)
    return copy
