"""The network as a `beliefd.v1.Network` message, whose JSON mapping is the JSON model format."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from beliefd.encoding.arrays import field_header, get_doubles, put_doubles, put_tables
from beliefd.errors import InvalidModelError
from beliefd.v1 import network_pb2
from beliefd_server.formats.annotations import get_annotations, put_annotations
from beliefd_server.formats.bulk import BULK_ENTRIES, bulk_field
from beliefd_server.network import (
    Decision,
    Deterministic,
    Distribution,
    Gaussian,
    Network,
    NoisyMax,
    Provenance,
    Table,
    Transition,
    Utility,
    Variable,
)
from beliefd_server.network.distributions.gaussian import parameter_shapes
from beliefd_server.network.distributions.noisy_max import Effects, check_effect_count
from beliefd_server.network.quoting import quote
from beliefd_server.network.validation import (
    VariableError,
    check_names,
    check_table_size,
    check_variable_count,
    parent_sizes,
    refuse_transition,
)

Tables = Mapping[str, NDArray[np.float64]]

_GAUSSIAN_PARTS = ("intercept", "weights", "variance")


def to_message(network: Network) -> network_pb2.Network:
    message = network_pb2.Network()
    for variable in network.variables:
        fill_variable(message.variables.add(), variable)
    return message


def serialise(network: Network) -> bytes:
    """Its message, a variable at a time, so that other threads get their turns."""
    pieces = []
    for variable in network.variables:
        message, distribution, table = network_pb2.Variable(), variable.distribution, []
        if type(distribution) is Table and distribution.probabilities.size > BULK_ENTRIES:
            table = bulk_field(message, "table", distribution.probabilities)
            variable = replace(variable, distribution=Table(np.empty(0)))
        fill_variable(message, variable)
        parts = [message.SerializeToString(), *table]
        header = field_header(network_pb2.Network.VARIABLES_FIELD_NUMBER, sum(map(len, parts)))
        pieces += [header, *parts]
    return b"".join(pieces)


def from_message(message: network_pb2.Network, tables: Tables | None = None) -> Network:
    """`tables`, by variable, stand in for the message's own, which saves copying large ones."""
    check_variable_count(len(message.variables))
    states: dict[str, tuple[str, ...]] = {}
    try:
        for variable in message.variables:
            if variable.name in states:
                raise VariableError(variable.name, "it is declared twice")
            states[variable.name] = tuple(variable.states)
            check_names(variable.name, states[variable.name], _kind(variable).type.has_states)
        return Network(
            [_variable(variable, states, tables or {}) for variable in message.variables]
        )
    except VariableError as error:
        raise InvalidModelError(str(error)) from None


def fill_variable(message: network_pb2.Variable, variable: Variable) -> None:
    message.name = variable.name
    message.states.extend(variable.states)
    message.parents.extend(variable.parents)
    message.edges.extend(variable.edges or ())
    message.levels.extend(variable.levels or ())
    _CODECS[type(variable.distribution)].write(message, variable.distribution)
    message.blanks.extend(variable.provenance.blanks)
    message.undirected.extend(variable.provenance.undirected)
    message.hidden, message.unseen = variable.provenance.hidden, variable.provenance.unseen
    message.rewired = variable.provenance.rewired
    put_annotations(message, variable.annotations)
    if variable.transition:
        message.transition.previous.extend(variable.transition.previous)
        message.transition.unseen = variable.provenance.unseen_transition
        put_doubles(message.transition, "table", variable.transition.probabilities)


def _variable(
    message: network_pb2.Variable, states: dict[str, tuple[str, ...]], tables: Tables
) -> Variable:
    name, parents = message.name, tuple(message.parents)
    is_continuous = message.HasField("gaussian")
    shape = (*parent_sizes(name, parents, states, is_continuous), len(states[name]))
    transition = None
    if message.HasField("transition"):
        if not states[name]:
            raise refuse_transition(name)
        previous = tuple(message.transition.previous)
        axes = (*parent_sizes(name, previous, states), *shape)
        transition = Transition(
            previous, _array(name, "transition", message.transition.table, axes)
        )
    if name in tables:
        _check_count(name, "table", tables[name].size, shape)
        distribution: Distribution = Table(tables[name].reshape(shape))
    else:
        distribution = _CODECS[_kind(message)].read(message, shape)
    edges = tuple(message.edges) or None
    provenance = Provenance(
        tuple(message.blanks),
        tuple(message.undirected),
        message.hidden,
        message.unseen,
        message.transition.unseen,
        message.rewired,
    )
    annotations, levels = get_annotations(message), tuple(message.levels) or None
    return Variable(
        name,
        states[name],
        parents,
        distribution,
        edges,
        transition,
        provenance,
        annotations,
        levels,
    )


def _kind(message: network_pb2.Variable) -> type[Distribution]:
    present = {field.name for field, _ in message.ListFields()}
    given = [kind for kind, codec in _CODECS.items() if codec.field in present]
    if len(given) != 1:
        *others, last = (codec.field for codec in _CODECS.values())
        raise VariableError(message.name, f"it needs exactly one of {', '.join(others)} and {last}")
    return given[0]


def _write_table(message: network_pb2.Variable, table: Table) -> None:
    put_doubles(message, "table", table.probabilities)


def _read_table(message: network_pb2.Variable, shape: tuple[int, ...]) -> Table:
    return Table(_array(message.name, "table", message.table, shape))


def _write_deterministic(message: network_pb2.Variable, function: Deterministic) -> None:
    states = list(message.states)
    message.outcomes.extend(states[state] for state in function.outcomes.ravel().tolist())


def _read_deterministic(message: network_pb2.Variable, shape: tuple[int, ...]) -> Deterministic:
    shape = shape[:-1]
    _check_count(message.name, "list of outcomes", len(message.outcomes), shape)
    positions = {state: position for position, state in enumerate(message.states)}
    try:
        outcomes = [positions[outcome] for outcome in message.outcomes]
    except KeyError as error:
        problem = f"the outcome {quote(error.args[0])} is not one of its states"
        raise VariableError(message.name, problem) from None
    return Deterministic(np.array(outcomes, dtype=np.int64).reshape(shape))


def _write_noisy_max(message: network_pb2.Variable, noisy: NoisyMax) -> None:
    message.noisy_max.leak.extend(noisy.leak.tolist())
    message.noisy_max.strongest_first = noisy.strongest_first
    effects, width = noisy.stacked, len(noisy.leak)
    put_tables(message.noisy_max, "effects", effects.rows, [size * width for size in effects.sizes])


def _read_noisy_max(message: network_pb2.Variable, shape: tuple[int, ...]) -> NoisyMax:
    name, noisy, (*sizes, width) = message.name, message.noisy_max, shape
    check_effect_count(name, len(sizes), len(noisy.effects))
    tables = [effect.table[:] for effect in noisy.effects]
    for parent, size, table in zip(message.parents, sizes, tables, strict=True):
        if len(table) != size * width:
            _check_count(name, f"effect of {quote(parent)}", len(table), (size, width))
    rows = np.fromiter(chain.from_iterable(tables), np.float64).reshape(-1, width)
    if noisy.leak:
        leak = _array(name, "leak", noisy.leak, (width,))
    else:
        leak = np.zeros(width)
        leak[-1 if noisy.strongest_first else 0] = 1.0
    return NoisyMax(Effects(rows, sizes), leak, noisy.strongest_first)


def _write_gaussian(message: network_pb2.Variable, gaussian: Gaussian) -> None:
    for part, array in zip(_GAUSSIAN_PARTS, gaussian.other_arrays(), strict=True):
        put_doubles(message.gaussian, part, array)


def _read_gaussian(message: network_pb2.Variable, shape: tuple[int, ...]) -> Gaussian:
    parts = zip(_GAUSSIAN_PARTS, parameter_shapes(shape), strict=True)
    return Gaussian(
        *(_array(message.name, part, getattr(message.gaussian, part), axes) for part, axes in parts)
    )


def _write_decision(message: network_pb2.Variable, _: Decision) -> None:
    message.decision = True


def _write_utility(message: network_pb2.Variable, utility: Utility) -> None:
    put_doubles(message, "utilities", utility.values)


def _read_utility(message: network_pb2.Variable, shape: tuple[int, ...]) -> Utility:
    return Utility(_array(message.name, "list of utilities", message.utilities, shape[:-1]))


class _Codec(NamedTuple):
    field: str
    """The field of the `Variable` message that holds this kind of distribution."""
    read: Callable[[network_pb2.Variable, tuple[int, ...]], Distribution]
    write: Callable[[network_pb2.Variable, Any], None]


_CODECS: dict[type[Distribution], _Codec] = {
    Table: _Codec("table", _read_table, _write_table),
    Deterministic: _Codec("outcomes", _read_deterministic, _write_deterministic),
    NoisyMax: _Codec("noisy_max", _read_noisy_max, _write_noisy_max),
    Gaussian: _Codec("gaussian", _read_gaussian, _write_gaussian),
    Decision: _Codec("decision", lambda *_: Decision(), _write_decision),
    Utility: _Codec("utilities", _read_utility, _write_utility),
}


def _array(
    name: str, part: str, numbers: Sequence[float], shape: tuple[int, ...]
) -> NDArray[np.float64]:
    _check_count(name, part, len(numbers), shape)
    return get_doubles(numbers).reshape(shape)


def _check_count(name: str, part: str, count: int, shape: tuple[int, ...]) -> None:
    check_table_size(name, shape)
    if count != prod(shape):
        raise VariableError(name, f"its {part} has {count:,} entries, and needs {prod(shape):,}")
