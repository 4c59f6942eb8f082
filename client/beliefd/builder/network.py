"""Building a network in Python."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import product
from math import prod
from typing import Any, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from beliefd.builder import converters
from beliefd.builder.annotations import Annotations, as_fields, put_annotations
from beliefd.builder.gaussian import fill_gaussian
from beliefd.encoding.arguments import Names, names
from beliefd.encoding.arrays import put_doubles
from beliefd.encoding.evidence import state_name
from beliefd.errors import InvalidModelError
from beliefd.v1 import network_pb2

_Fill = Callable[[network_pb2.Variable], None]
_Label = tuple[str, ...]
_MAX_OUTCOMES = 2**26  # the server's limit, checked here before calling `outcomes` that often


class Network:
    """Variables in any order: a parent may follow its child. Registering checks the numbers."""

    def __init__(self) -> None:
        self._states: dict[str, tuple[str, ...]] = {}
        # A table can be checked against its parents' states only once all are known.
        self._distributions: dict[str, tuple[list[str], list[float], _Fill]] = {}
        self._transitions: dict[str, tuple[list[str], NDArray[np.float64]]] = {}
        self._annotations: dict[str, dict[str, Any]] = {}

    @classmethod
    def from_pgmpy(cls, model: Any) -> Self:
        """From a pgmpy DiscreteBayesianNetwork."""
        return cls()._add_all(converters.pgmpy_variables(model))

    @classmethod
    def from_pyagrum(cls, bn: Any) -> Self:
        """From a pyAgrum BayesNet. A discretised variable keeps its intervals."""
        return cls()._add_all(converters.pyagrum_variables(bn))

    def __len__(self) -> int:
        return len(self._states)

    def __repr__(self) -> str:
        return f"<Network of {len(self):,} variables>"

    def add(
        self,
        name: str,
        states: Iterable[Any],
        parents: Names | None = None,
        table: ArrayLike | None = None,
        *,
        edges: Iterable[float] | None = None,
    ) -> Self:
        """A variable whose `table` is P(variable | parents), with axes (*parents, variable).

        `edges` are the bounds of states that are intervals; a number as evidence then selects one.
        """
        if table is None:
            raise InvalidModelError(f"variable {name!r} needs a table")
        numbers, labels = _numbers(name, "table", table), _labels(table)

        def fill(variable: network_pb2.Variable) -> None:
            self._check_shape(variable.name, "table", numbers, [*variable.parents, variable.name])
            self._check_labels(variable.name, labels, [*variable.parents, variable.name])
            put_doubles(variable, "table", numbers)

        return self._declare(name, states, _in_order(name, parents), edges, fill)

    def add_deterministic(
        self,
        name: str,
        states: Iterable[Any],
        parents: Names,
        outcomes: Callable[..., Any] | ArrayLike,
        *,
        edges: Iterable[float] | None = None,
    ) -> Self:
        """A variable whose state is a function of its parents' states.

        `outcomes` names its state: as an array with axes (*parents), or as a function that takes
        the name of each parent's state.
        """
        listed = None if callable(outcomes) else np.array(outcomes, object)

        def fill(variable: network_pb2.Variable) -> None:
            if listed is not None:
                self._check_shape(variable.name, "outcomes", listed, variable.parents)
                variable.outcomes.extend(map(state_name, listed.flat))
            elif callable(outcomes):
                axes = [self._states_of(parent, name) for parent in variable.parents]
                if (count := prod(map(len, axes))) > _MAX_OUTCOMES:
                    raise InvalidModelError(
                        f"variable {name!r}: its parents have {count:,} joint states; "
                        f"the limit is {_MAX_OUTCOMES:,}"
                    )
                variable.outcomes.extend(state_name(outcomes(*case)) for case in product(*axes))

        return self._declare(name, states, _in_order(name, parents), edges, fill)

    def add_noisy_or(
        self,
        name: str,
        states: Iterable[Any],
        causes: Mapping[str, Mapping[Any, float]],
        leak: float = 0.0,
    ) -> Self:
        """A variable with states (absent, present), which each cause brings about independently.

        `causes[parent][state]` is the chance that this alone does so, and `leak` the chance that
        something outside the model does. A state that is not listed has no effect.
        """
        if len(states := list(states)) != 2:
            raise InvalidModelError(
                f"variable {name!r}: a noisy-OR has two states, absent and present; "
                "for more, use add_noisy_max"
            )

        def distribution(chance: float) -> ArrayLike:
            present = _numbers(name, "strength of a cause", chance)
            return np.array([1 - present, present])

        effects = {
            parent: {
                state: distribution(chance) for state, chance in _by_state(name, parent, chances)
            }
            for parent, chances in causes.items()
        }
        return self.add_noisy_max(name, states, effects, distribution(leak))

    def add_noisy_max(
        self,
        name: str,
        states: Iterable[Any],
        causes: Mapping[str, Mapping[Any, ArrayLike]],
        leak: ArrayLike | None = None,
        *,
        edges: Iterable[float] | None = None,
    ) -> Self:
        """A variable with states from absent to strongest, in which the strongest effect wins.

        `causes[parent][state]` is the variable's distribution under this alone, and `leak` its
        distribution under no cause. A state that is not listed has no effect.
        """
        effects = [
            {state: _numbers(name, "effect", row) for state, row in _by_state(name, parent, rows)}
            for parent, rows in causes.items()
        ]
        leaking = _numbers(name, "leak", [] if leak is None else leak)

        def fill(variable: network_pb2.Variable) -> None:
            variable.noisy_max.SetInParent()
            put_doubles(variable.noisy_max, "leak", leaking)
            for parent, rows in zip(variable.parents, effects, strict=True):
                table = self._effect(variable.name, parent, rows)
                put_doubles(variable.noisy_max.effects.add(), "table", table)

        return self._declare(name, states, list(map(str, causes)), edges, fill)

    def add_gaussian(
        self,
        name: str,
        parents: Names | None = None,
        intercept: ArrayLike = 0.0,
        weights: ArrayLike = (),
        variance: ArrayLike | None = None,
    ) -> Self:
        """A continuous variable: normal, with mean `intercept + weights . continuous parents`.

        The discrete parents are the axes of `intercept` and `variance`, and `weights` has one more,
        for the continuous parents. Without those axes, a parameter is the same in every case.
        """
        if variance is None:
            raise InvalidModelError(f"variable {name!r} needs a variance")
        given = {"intercept": intercept, "weights": weights, "variance": variance}
        parameters = {part: _numbers(name, part, numbers) for part, numbers in given.items()}

        def fill(variable: network_pb2.Variable) -> None:
            sizes = {parent: len(self._states_of(parent, name)) for parent in variable.parents}
            fill_gaussian(variable, sizes, parameters)

        return self._declare(name, (), _in_order(name, parents), None, fill)

    def add_decision(
        self,
        name: str,
        options: Iterable[Any],
        parents: Names | None = None,
        *,
        edges: Iterable[float] | None = None,
    ) -> Self:
        """A choice among `options`. Its `parents` are known by then, and nothing is forgotten."""

        def fill(variable: network_pb2.Variable) -> None:
            variable.decision = True

        return self._declare(name, options, _in_order(name, parents), edges, fill)

    def add_utility(
        self, name: str, parents: Names | None = None, table: ArrayLike | None = None
    ) -> Self:
        """What each case is worth, with axes (*parents). A network's utilities add up.

        Minus infinity forbids a case: no strategy may risk it.
        """
        if table is None:
            raise InvalidModelError(f"variable {name!r} needs a table")
        numbers, labels = _numbers(name, "table", table), _labels(table)

        def fill(variable: network_pb2.Variable) -> None:
            self._check_shape(variable.name, "table", numbers, variable.parents)
            self._check_labels(variable.name, labels, variable.parents)
            put_doubles(variable, "utilities", numbers)

        return self._declare(name, (), _in_order(name, parents), None, fill)

    def add_transition(self, name: str, previous: Names, table: ArrayLike) -> Self:
        """How a variable is distributed after step 0, with axes (*previous, *parents, variable).

        `previous` are its parents in the step before. At step 0 it keeps its own table.
        """
        if str(name) in self._transitions:
            raise InvalidModelError(f"variable {name!r} has a transition already")
        self._transitions[str(name)] = (
            _in_order(name, previous),
            _numbers(name, "transition", table),
        )
        return self

    def annotate(self, name: str, **annotations: Unpack[Annotations]) -> Self:
        """Set a variable's `title`, `comment`, `position`, `role`, `faults` or `cost`."""
        if str(name) not in self._states:
            raise InvalidModelError(f"variable {name!r} was never added")
        self._annotations.setdefault(str(name), {}).update(as_fields(name, annotations))
        return self

    def to_message(self) -> network_pb2.Network:
        """The network as a protobuf message."""
        if unexpected := [name for name in self._transitions if name not in self._states]:
            raise InvalidModelError(f"{unexpected[0]!r} has a transition, but was never added")
        message = network_pb2.Network()
        for name, (parents, edges, fill) in self._distributions.items():
            variable = message.variables.add(
                name=name, states=self._states[name], parents=parents, edges=edges
            )
            fill(variable)
            if name in self._annotations:
                put_annotations(variable, self._annotations[name])
            if name in self._transitions:
                previous, table = self._transitions[name]
                self._check_shape(name, "transition", table, [*previous, *parents, name])
                variable.transition.previous.extend(previous)
                put_doubles(variable.transition, "table", table)
        return message

    def _add_all(self, variables: Iterable[converters.Converted]) -> Self:
        for name, states, parents, table, edges in variables:
            self.add(name, states, parents, table, edges=edges)
        return self

    def _declare(
        self,
        name: str,
        states: Iterable[Any],
        parents: list[str],
        edges: Iterable[float] | None,
        fill: _Fill,
    ) -> Self:
        name = str(name)
        if name in self._states:
            raise InvalidModelError(f"variable {name!r} is added twice")
        if isinstance(states, str | set | frozenset) or not isinstance(states, Iterable):
            raise InvalidModelError(f"variable {name!r}: states are a list of names, in order")
        bounds = [] if edges is None else _numbers(name, "edges", list(edges)).ravel().tolist()
        self._states[name] = tuple(map(state_name, states))
        self._distributions[name] = parents, bounds, fill
        return self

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

    def _check_labels(self, name: str, labels: list[list[_Label]], members: Sequence[str]) -> None:
        """Tables are read by position, and pandas sorts its labels by name or by frequency."""
        groups = [members] if len(labels) == 1 else [members[:-1], members[-1:]]
        for given, axes in zip(labels, groups, strict=False):
            expected = list(product(*(self._states[axis] for axis in axes)))
            if given != expected and sorted(given) == sorted(expected):
                raise InvalidModelError(
                    f"variable {name!r}: the table's labels list the states of "
                    f"{', '.join(axes)} in another order than declared; reindex it"
                )

    def _effect(
        self, name: str, parent: str, rows: Mapping[str, NDArray[np.float64]]
    ) -> NDArray[np.float64]:
        causes = self._states_of(parent, name)
        table = np.zeros((len(causes), len(self._states[name])))
        table[:, :1] = 1
        for state, row in rows.items():
            if state not in causes:
                raise InvalidModelError(
                    f"variable {name!r}: its cause {parent!r} has no state {state!r}; "
                    f"its states are {', '.join(map(repr, causes))}"
                )
            self._check_shape(name, f"effect of {parent!r} = {state!r}", row, [name])
            table[causes.index(state)] = row
        return table


def _numbers(name: str, what: str, given: ArrayLike) -> NDArray[np.float64]:
    """A copy, so that the caller may go on to reuse their array."""
    try:
        return np.array(given, np.float64)
    except (TypeError, ValueError):
        raise InvalidModelError(
            f"variable {name!r}: the {what} must be numbers, in rows of equal length"
        ) from None


def _labels(table: object) -> list[list[_Label]]:
    """A pandas object's labels, by axis. A default index has none."""
    return [
        [tuple(map(state_name, each if isinstance(each, tuple) else [each])) for each in axis]
        if type(axis).__name__ != "RangeIndex"
        else []
        for axis in getattr(table, "axes", ())
    ]


def _in_order(name: str, parents: Names | None) -> list[str]:
    if isinstance(parents, set | frozenset) and len(parents) > 1:
        raise InvalidModelError(f"variable {name!r}: parents are a list, in the order of its axes")
    return names(parents)


def _by_state(name: str, parent: str, effects: Mapping[Any, Any]) -> list[tuple[str, Any]]:
    if not isinstance(effects, Mapping):
        raise InvalidModelError(
            f"variable {name!r}: say which state of {parent!r} is the cause, "
            f"as in causes={{{parent!r}: {{'yes': {effects!r}}}}}"
        )
    return [(state_name(state), effect) for state, effect in effects.items()]
