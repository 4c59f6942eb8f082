"""What differs between two networks. Variables and states are matched by name, not by position."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import nan
from typing import NamedTuple

import numpy as np

from beliefd.text.formatting import earlier
from beliefd_server.jit.arrays import Floats
from beliefd_server.network import Gaussian, Network, NoisyMax, Utility, Variable
from beliefd_server.network.tables import full_table
from beliefd_server.network.types import VariableType
from beliefd_server.resources.job import Job

Edge = tuple[str, str]


@dataclass(frozen=True)
class Difference:
    added_variables: list[str]
    removed_variables: list[str]
    added_edges: list[Edge]
    removed_edges: list[Edge]
    changed_states: dict[str, tuple[tuple[str, ...], tuple[str, ...]]]
    changed_tables: dict[str, float]
    """The largest absolute change of a number, largest first. NaN where no two can be compared."""
    other_changes: dict[str, list[str]]
    """The fields, such as "title"."""


class _Labelled(NamedTuple):
    """An array whose axes are (*parents, columns)."""

    parents: dict[str, Sequence[str]]
    """The states of each."""
    columns: Sequence[str]
    numbers: Floats


def difference(old: Network, new: Network, job: Job) -> Difference:
    states, tables, others = {}, {}, {}
    for name in filter(old.index.__contains__, new.index):
        job.check()
        before, after = old.variables[old.index[name]], new.variables[new.index[name]]
        if before.states != after.states:
            states[name] = before.states, after.states
        if change := _largest_change(old, before, new, after):
            tables[name] = change
        details, old_details = _details(after), _details(before)
        if fields := [field for field in details if details[field] != old_details[field]]:
            others[name] = fields
    old_edges, new_edges = dict.fromkeys(_edges(old)), dict.fromkeys(_edges(new))
    return Difference(
        [name for name in new.index if name not in old.index],
        [name for name in old.index if name not in new.index],
        [edge for edge in new_edges if edge not in old_edges],
        [edge for edge in old_edges if edge not in new_edges],
        states,
        dict(sorted(tables.items(), key=lambda pair: -np.nan_to_num(pair[1], nan=np.inf))),
        others,
    )


def _edges(network: Network) -> Iterator[Edge]:
    for variable in network.variables:
        previous = variable.transition.previous if variable.transition else ()
        yield from ((earlier(parent), variable.name) for parent in previous)
        yield from ((parent, variable.name) for parent in variable.parents)


def _details(variable: Variable) -> dict[str, object]:
    return {
        "kind": variable.distribution.kind,
        "strongest_first": getattr(variable.distribution, "strongest_first", False),
        "edges": variable.edges,
        "levels": variable.levels,
        **vars(variable.annotations),
        **variable.provenance._asdict(),
    }


def _largest_change(old: Network, before: Variable, new: Network, after: Variable) -> float:
    if before.distribution.type is not after.distribution.type:
        return nan
    if isinstance(before.distribution, NoisyMax) and isinstance(after.distribution, NoisyMax):
        causes = list(dict.fromkeys(before.parents + after.parents))
        first, second = _strengths(old, before, causes), _strengths(new, after, causes)
    else:
        first, second = _arrays(old, before), _arrays(new, after)
    pairs = list(zip(first, second, strict=True))
    if before.transition or after.transition:
        pairs.append((_later_table(old, before), _later_table(new, after)))
    return float(np.max([0.0, *(_distance(*pair) for pair in pairs)]))


def _states(network: Network, names: Sequence[str]) -> dict[str, Sequence[str]]:
    """Of those that have any."""
    variables = (network.variables[network.index[name]] for name in names)
    return {variable.name: variable.states for variable in variables if variable.states}


def _arrays(network: Network, variable: Variable) -> list[_Labelled]:
    parents, distribution = _states(network, variable.parents), variable.distribution
    if isinstance(distribution, Gaussian):
        continuous = [parent for parent in variable.parents if parent not in parents]
        moments = np.stack([distribution.intercept, distribution.variance], axis=-1)
        return [
            _Labelled(parents, ("intercept", "variance"), moments),
            _Labelled(parents, continuous, distribution.weights),
        ]
    if isinstance(distribution, Utility):
        return [_Labelled(parents, ("utility",), distribution.values[..., None])]
    if distribution.type is VariableType.DECISION:
        return []
    return [_Labelled(parents, variable.states, full_table(network, network.index[variable.name]))]


def _strengths(network: Network, variable: Variable, causes: list[str]) -> list[_Labelled]:
    """A cause that the variable lacks is one that never acts."""
    noisy, states = variable.distribution, variable.states
    assert isinstance(noisy, NoisyMax)
    idle = _Labelled({}, [states[-1 if noisy.strongest_first else 0]], np.ones(1))
    effects = {
        parent: _Labelled(_states(network, [parent]), states, effect)
        for parent, effect in zip(variable.parents, noisy.effects, strict=True)
    }
    return [_Labelled({}, states, noisy.leak), *(effects.get(cause, idle) for cause in causes)]


def _later_table(network: Network, variable: Variable) -> _Labelled:
    if not (transition := variable.transition):
        return _arrays(network, variable)[0]
    previous = _states(network, transition.previous)
    parents = {earlier(name): states for name, states in previous.items()}
    parents |= _states(network, variable.parents)
    return _Labelled(parents, variable.states, transition.probabilities)


def _distance(first: _Labelled, second: _Labelled) -> float:
    """Over the parents' states that both have. A column that one lacks counts as zeros."""
    if list(first.parents.items()) == list(second.parents.items()) and (
        first.columns == second.columns and np.array_equal(first.numbers, second.numbers)
    ):
        return 0.0
    shared = {
        name: list(filter(set(second.parents[name]).__contains__, states))
        for name, states in first.parents.items()
        if name in second.parents
    }
    if not all(shared.values()):
        return nan
    columns = list(dict.fromkeys([*first.columns, *second.columns]))
    low, high = _bounds(first, shared, columns)
    other_low, other_high = _bounds(second, shared, columns)
    with np.errstate(invalid="ignore"):  # a utility may be minus infinity in both
        gaps = np.fmax(high - other_low, other_high - low)
    return float(np.fmax.reduce(gaps, axis=None, initial=0.0))


def _bounds(
    array: _Labelled, shared: dict[str, list[str]], columns: list[str]
) -> tuple[Floats, Floats]:
    """The least and the greatest over the parents that only this one has, on the shared axes."""
    names = list(array.parents)
    numbers = np.moveaxis(array.numbers, list(map(names.index, shared)), range(len(shared)))
    for axis, (name, states) in enumerate(shared.items()):
        numbers = numbers.take(_positions(array.parents[name], states), axis)
    own = tuple(range(len(shared), len(names)))
    bounds = np.zeros((2, *numbers.shape[: len(shared)], len(columns)))
    bounds[..., _positions(columns, array.columns)] = numbers.min(own), numbers.max(own)
    return bounds[0], bounds[1]


def _positions(labels: Sequence[str], wanted: Sequence[str]) -> list[int]:
    position = {label: at for at, label in enumerate(labels)}
    return [position[label] for label in wanted]
