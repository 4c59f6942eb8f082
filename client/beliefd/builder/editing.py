"""Changes to one `Variable` message, which keep whatever they do not concern."""

from collections.abc import Callable, Mapping, MutableSequence, Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from beliefd.encoding import distributions
from beliefd.encoding.arrays import put_doubles
from beliefd.encoding.distributions import Field, States, discrete_parents, kind_of
from beliefd.encoding.evidence import state_name
from beliefd.encoding.flags import pack_flags, unpack_flags
from beliefd.errors import InvalidModelError
from beliefd.text.formatting import first_few
from beliefd.v1.network_pb2 import Transition, Variable

Numbers = NDArray[np.float64]
Change = Callable[[Numbers, int], Numbers]
"""Of an array, along one axis."""


def put_table(variable: Variable, numbers: Numbers) -> None:
    """In place of any other distribution."""
    _vouch_for_changes(variable, numbers, len(variable.states))
    for field in distributions.KINDS:
        variable.ClearField(field)
    put_doubles(variable, "table" if variable.states else "utilities", numbers)


def put_transition(variable: Variable, states: States, numbers: Numbers) -> None:
    _vouch_for_changes(variable.transition, numbers, len(variable.states))
    distributions.transition_field(variable, states).put(numbers)


def put_parameters(variable: Variable, states: States, numbers: Numbers) -> None:
    """Of a noisy or a continuous variable, laid out as `Table.values` has them."""
    if kind_of(variable) == "gaussian":
        variable.ClearField("unseen")
        parts = numbers[..., 0], numbers[..., 1:-1], numbers[..., -1]
        fields = distributions.fields_by_case(variable, states)
        for field, part in zip(fields.values(), parts, strict=True):
            field.put(part)
        return
    for field in (*distributions.strength_fields(variable, states).values(), _leak(variable)):
        height = field.shape[0] if len(field.shape) > 1 else 1
        field.put(numbers[:height])
        numbers = numbers[height:]


def put_probability(
    variable: Variable, states: States, state: Any, given: Mapping[str, Any], value: float
) -> None:
    if not (isinstance(value, Real) and 0 <= value <= 1):
        raise _fault(variable, f"a probability is from 0 to 1, and {value!r} is not")
    if kind_of(variable) == "deterministic":
        put_table(variable, distributions.function_table(variable, states))
    field, parents = _field_for(variable, states, list(given))
    numbers = field.get()
    row = numbers[tuple(_position(variable, states, name, given[name]) for name in parents)]
    is_other = np.arange(len(row)) != _position(variable, states, variable.name, state)
    shares = row * is_other if row[is_other].any() else is_other.astype(float)
    if not shares.any() and value != 1:
        raise _fault(variable, "it has one state, whose probability is 1")
    row[:] = np.where(is_other, shares / (shares.sum() or 1) * (1 - value), value)
    _vouch_for_changes(variable, numbers, len(variable.states))
    field.put(numbers)


def add_parent(variable: Variable, states: States, parent: str) -> None:
    """As the last parent, and as yet without any effect."""
    kind, size = kind_of(variable), len(states[parent])
    if not size and kind != "gaussian":
        raise _fault(variable, f"its parents need states, and {parent!r} has none")
    axis = len(discrete_parents(variable, states))
    if kind == "noisy":
        idle = np.tile(distributions.no_effect(variable), size)
        put_doubles(variable.noisy_max.effects.add(), "table", idle)
    elif kind == "deterministic":
        variable.outcomes[:] = [each for each in variable.outcomes for _ in range(size)]
    if size:
        _change_axis(variable, states, axis, lambda old, at: np.stack([old] * size, at))
    else:
        field = distributions.fields_by_case(variable, states)["weights"]
        field.put(np.insert(field.get(), field.shape[-1], 0, axis=-1))
    variable.parents.append(parent)


def remove_parent(variable: Variable, states: States, parent: str, state: Any) -> None:
    """Keeps the rows for one of the parent's states, or with None the mean of all."""
    at, kind = variable.parents[:].index(parent), kind_of(variable)
    reduce = _reduction(variable, states, parent, state)
    if kind == "noisy":
        if state is not None:
            raise _fault(variable, "a noisy variable just loses the cause, so give no state")
        del variable.noisy_max.effects[at]
    elif kind == "deterministic" and state is not None:
        variable.outcomes[:] = np.ravel(reduce(distributions.outcomes_of(variable, states), at))
    elif kind == "deterministic":
        put_table(variable, distributions.function_table(variable, states))
    discrete = discrete_parents(variable, states)
    if parent in discrete:
        _change_axis(variable, states, discrete.index(parent), reduce)
    elif kind == "gaussian":
        field = distributions.fields_by_case(variable, states)["weights"]
        continuous = [each for each in variable.parents if each not in discrete]
        field.put(np.delete(field.get(), continuous.index(parent), axis=-1))
    set_parents(variable, [each for each in variable.parents if each != parent])


def remove_previous(variable: Variable, states: States, parent: str) -> None:
    axis = variable.transition.previous[:].index(parent)
    _change_transition(variable, states, axis, _reduction(variable, states, parent, None))
    variable.transition.previous.remove(parent)


def set_parents(variable: Variable, parents: Sequence[str]) -> None:
    variable.parents[:] = parents
    variable.undirected[:] = [each for each in variable.undirected if each in parents]


def set_states(variable: Variable, states: Sequence[str]) -> None:
    """What was said of the old states goes with them."""
    if len(states) != len(variable.states):
        variable.ClearField("edges")
        variable.ClearField("levels")
    variable.states[:] = states
    variable.faults[:] = [each for each in variable.faults if each in states]


def new_order(variable: Variable, states: Sequence[str]) -> list[int]:
    """Each state's old position, where a new name takes one that is left. Empty if none moves."""
    if len(states) != len(variable.states):
        return []
    old = {state: at for at, state in enumerate(variable.states)}
    left = (at for state, at in old.items() if state not in states)
    order = [old[state] if state in old else next(left, 0) for state in states]
    if order == sorted(order):
        return []
    if variable.edges or variable.levels:
        raise _fault(variable, "its states stand for numbers, so they must keep their order")
    return order


def follow_order(variable: Variable, states: States, moved: str, order: list[int]) -> None:
    """Reorders each axis that stands for the variable `moved`, apart from its own table's."""

    def take(numbers: Numbers, axis: int) -> Numbers:
        return numbers.take(order, axis)

    def reorder(field: Field, axis: int) -> None:
        field.put(take(field.get(), axis))

    if moved in (parents := variable.parents[:]):
        axis = discrete_parents(variable, states).index(moved)
        _change_axis(variable, states, axis, take)
        if kind_of(variable) == "noisy":
            reorder(distributions.strength_fields(variable, states)[moved], 0)
        elif kind_of(variable) == "deterministic":
            outcomes = distributions.outcomes_of(variable, states)
            variable.outcomes[:] = np.ravel(outcomes.take(order, parents.index(moved)))
    if moved in (previous := variable.transition.previous[:]):
        _change_transition(variable, states, previous.index(moved), take)
    if moved == variable.name and variable.HasField("transition"):
        reorder(distributions.transition_field(variable, states), -1)


def rename(variable: Variable, old: str, new: str) -> None:
    variable.name = new if variable.name == old else variable.name
    lists: list[MutableSequence[str]] = [variable.parents, variable.undirected]
    for names in (*lists, variable.transition.previous):
        if old in names:
            names[:] = [new if name == old else name for name in names]


def _vouch_for_changes(owner: Variable | Transition, table: Numbers, width: int) -> None:
    """A row that no data showed is no longer unseen once it is given other numbers."""
    if not owner.unseen or table.size != len(owner.table):
        owner.ClearField("unseen")
        return
    rows = table.reshape(-1, width)
    is_kept = np.equal(rows, np.reshape(owner.table, rows.shape)).all(axis=1)
    owner.unseen = pack_flags(unpack_flags(owner.unseen, is_kept.shape) & is_kept)


def _change_axis(variable: Variable, states: States, axis: int, change: Change) -> None:
    for field in distributions.fields_by_case(variable, states).values():
        field.put(change(field.get(), axis))
    shape = [len(states[parent]) for parent in discrete_parents(variable, states)]
    _change_unseen(variable, shape, axis, change)
    if variable.HasField("transition"):
        _change_transition(variable, states, len(variable.transition.previous) + axis, change)


def _change_transition(variable: Variable, states: States, axis: int, change: Change) -> None:
    field = distributions.transition_field(variable, states)
    field.put(change(field.get(), axis))
    _change_unseen(variable.transition, field.shape[:-1], axis, change)


def _change_unseen(
    owner: Variable | Transition, shape: Sequence[int], axis: int, change: Change
) -> None:
    if owner.unseen:
        owner.unseen = pack_flags(change(unpack_flags(owner.unseen, shape).astype(float), axis) > 0)


def _reduction(
    variable: Variable, states: States, parent: str, state: Any
) -> Callable[[NDArray[Any], int], NDArray[Any]]:
    if state is None:
        return lambda numbers, axis: np.asarray(numbers.mean(axis))
    position = _position(variable, states, parent, state)
    return lambda numbers, axis: np.asarray(numbers.take(position, axis))


def _field_for(variable: Variable, states: States, given: list[str]) -> tuple[Field, list[str]]:
    """The array that holds the probabilities given these variables, and its first axes."""
    kind, parents = kind_of(variable), variable.parents[:]
    if kind == "table" and set(given) == set(parents):
        return distributions.fields_by_case(variable, states)["table"], parents
    if kind == "noisy" and not given:
        (field := _leak(variable)).put(distributions.leak_of(variable))
        return field, []
    if kind == "noisy" and len(given) == 1 and given[0] in parents:
        return distributions.strength_fields(variable, states)[given[0]], given
    problems = {
        "table": f"give a state for each of its parents, and no others: {first_few(parents)}",
        "noisy": f"give the state of one cause, or none for the leak: {first_few(parents)}",
    }
    raise _fault(variable, problems.get(kind, "it has no probabilities"))


def _leak(variable: Variable) -> Field:
    return Field(variable.name, variable.noisy_max, "leak", (len(variable.states),))


def _position(variable: Variable, states: States, name: str, state: Any) -> int:
    if (state := state_name(state)) not in states[name]:
        known = first_few(map(repr, states[name]))
        raise _fault(variable, f"{name!r} has no state {state!r}; its states are {known}")
    return states[name].index(state)


def _fault(variable: Variable, problem: str) -> InvalidModelError:
    return InvalidModelError(f"variable {variable.name!r}: {problem}")
