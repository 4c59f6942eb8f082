"""The names of parameters, from parts that are serialised once for each table.

On a small network, building these messages field by field would take longer than the inference.
"""

from bisect import bisect_right
from typing import NamedTuple
from weakref import WeakKeyDictionary

from beliefd.encoding.arrays import put_doubles
from beliefd.v1 import review_pb2 as pb
from beliefd_server.analysis.sensitivity import ParameterIndex, ParameterTable, Sensitivities
from beliefd_server.jit.arrays import Floats


class _Parts(NamedTuple):
    heading: bytes
    axes: list[list[bytes]]
    """The states of each, the last axis first."""
    values: Floats


_PARTS: WeakKeyDictionary[ParameterIndex, dict[int, _Parts]] = WeakKeyDictionary()


def put_parameters(response: pb.SensitivityResponse, found: Sensitivities) -> None:
    (entries, slopes, ends), starts = found.curves, found.parameters.starts
    known, add, values = _PARTS.setdefault(found.parameters, {}), response.parameters.add, []
    for entry in entries.tolist():
        if (table := bisect_right(starts, entry) - 1) not in known:
            known[table] = _serialise(found.parameters.tables[table])
        heading, axes, numbers = known[table]
        position, states = entry - starts[table], b""
        values.append(numbers.item(position))
        for axis in axes:
            states, position = axis[position % len(axis)] + states, position // len(axis)
        add().MergeFromString(heading + states)
    response.values.extend(values)
    put_doubles(response, "derivatives", slopes)
    put_doubles(response, "curves", ends)


def _serialise(table: ParameterTable) -> _Parts:
    parents = [parent.name for parent in table.parents]
    heading = pb.Parameter(variable=table.variable.name, kind=table.kind, parents=parents)
    axes = [
        [pb.Parameter(states=[state]).SerializeToString() for state in axis.states]
        for axis in (table.variable, *reversed(table.parents))
    ]
    return _Parts(heading.SerializeToString(), axes, table.values)
