"""Conditioning a linear Gaussian network by arc reversal (Shachter and Kenley).

This is a QR update by Givens rotations, without square roots. No variance is ever subtracted from
or inverted, so variances may differ by any factor, or be zero.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beliefd_server.engine.dense.semiring import fill
from beliefd_server.jit.arrays import Floats, Integers, Pointer, Stop
from beliefd_server.jit.compiler import inlined, kernel, routine
from beliefd_server.jit.intrinsics import is_stopped, pointer

INTERCEPT, VARIANCE, WEIGHTS = range(3)
"""Places within one block of `Gaussians.numbers`."""

_LOG_TWO_PI = math.log(2 * math.pi)
_NEGLIGIBLE = 1e-200  # influence fades along a chain, and subnormal numbers are slow
_CANCELLED = 1e-12  # a weight that an exact equation cancels this far is zero
_AGREES = 1e-9  # a reading this close to an exact value, for the size of its terms, is that value


class Gaussians(NamedTuple):
    """Every variable's regression. Each `*_start` array is by variable, and ends with the total."""

    parent_start: Integers
    parents: Integers
    """The continuous ones."""
    switch_start: Integers
    switches: Integers
    """The discrete parents."""
    strides: Integers
    """How far a state of each switch moves the block."""
    number_start: Integers
    numbers: Floats
    """A block for each joint state of the switches."""


class Task(NamedTuple):
    members: Integers
    """Parents first. Any continuous parent that is not among them has a reading in every row."""
    is_counted: NDArray[np.bool_]
    """Whether each member's reading counts towards the density."""
    scope: Integers
    lengths: Integers
    """Of the scope. Its joint states are the components, the last variable changing fastest."""
    targets: Integers
    pairs: Integers
    """(pairs, 2): the variables whose covariance is wanted."""
    unknowns: int
    """The most members that a row leaves blank."""


class Cases(NamedTuple):
    """Lines of values, with a column for each row."""

    line_of: Integers
    """Each variable's line in `readings` or `states`, or -1."""
    readings: Floats
    """NaN is a blank."""
    states: NDArray[np.int32]
    noise: Floats
    """Empty, or standard normal numbers like `readings`, which turn the means into draws."""


class Runs(NamedTuple):
    """Rows with the same blanks and switches, which share all but the means."""

    rows: Integers
    bounds: Integers
    lanes: int
    """The most rows to take at once."""
    is_in_order: bool
    """Whether `rows` counts up, so that a run's numbers lie side by side."""


class Moments(NamedTuple):
    log_densities: Floats
    """(components, rows)"""
    atoms: NDArray[np.int32]
    """(components, rows): the readings that were certain, and so have a mass and no density.

    It starts as zeros.
    """
    means: Floats
    """(components, targets, rows)"""
    covariances: Floats
    """(components, pairs, rows)"""


class _Equations(NamedTuple):
    """Unknown j is `offsets[j] + weights[j] . earlier unknowns`, plus noise of `variances[j]`.

    Triangles are packed by rows. The row after the last unknown's holds a reading's equation,
    whose value is zero.
    """

    weights: Floats
    factor: Floats
    """The Cholesky factor of the covariance."""
    offsets: Floats
    """With a lane for each row."""
    variances: Floats
    first: Integers
    """Each row's weights are zero before this."""
    variable_of: Integers
    unknown_of: Integers
    """By variable."""
    states: Integers
    """By variable."""
    sizes: Floats
    """In each lane, the sum of the sizes of a reading's terms."""
    log_densities: Floats
    """In each lane."""
    gathered: Floats
    """Room for a reading in each lane."""
    lanes: int
    is_in_order: bool


def workspace_entries(unknowns: int, lanes: int) -> int:
    return (unknowns + 1) * (unknowns + 3 + lanes) + 3 * lanes


@kernel
def condition(
    model: Gaussians, task: Task, cases: Cases, runs: Runs, into: Moments, arena: Floats, stop: Stop
) -> None:
    height, lanes, count = task.unknowns + 1, runs.lanes, len(cases.line_of)
    triangle = height * (height + 1) // 2
    end = 2 * triangle + height * lanes
    integers = np.empty(2 * (height + count), np.int64)
    equations = _Equations(
        weights=arena[:triangle],
        factor=arena[triangle : 2 * triangle],
        offsets=arena[2 * triangle : end],
        variances=arena[end : end + height],
        first=integers[:height],
        variable_of=integers[height : 2 * height],
        unknown_of=integers[2 * height : 2 * height + count],
        states=integers[2 * height + count :],
        sizes=arena[end + height : end + height + lanes],
        log_densities=arena[end + height + lanes : end + height + 2 * lanes],
        gathered=arena[end + height + 2 * lanes : end + height + 3 * lanes],
        lanes=lanes,
        is_in_order=runs.is_in_order,
    )
    for run in range(len(runs.bounds) - 1):
        for start in range(runs.bounds[run], runs.bounds[run + 1], lanes):
            rows = runs.rows[start : min(start + lanes, runs.bounds[run + 1])]
            _condition_rows(model, task, cases, rows, equations, into, stop)


@routine
def _condition_rows(
    model: Gaussians,
    task: Task,
    cases: Cases,
    rows: Integers,
    equations: _Equations,
    into: Moments,
    stop: Stop,
) -> None:
    for member in task.members:
        for at in range(model.switch_start[member], model.switch_start[member + 1]):
            line = cases.line_of[model.switches[at]]
            if line >= 0:
                equations.states[model.switches[at]] = cases.states[line, rows[0]]
    for component in range(len(into.log_densities)):
        rest = component
        for at in range(len(task.scope) - 1, -1, -1):
            rest, equations.states[task.scope[at]] = divmod(rest, task.lengths[at])
        fill(pointer(equations.log_densities, 0), 0.0, len(rows))
        unknowns = atoms = 0
        for at, member in enumerate(task.members):
            if is_stopped(stop):
                return
            _load(model, cases, rows, equations, member, unknowns)
            if _is_blank(cases, member, rows[0]):
                equations.unknown_of[member], equations.variable_of[unknowns] = unknowns, member
                unknowns += 1
                continue
            _absorb(equations, unknowns, len(rows))
            if task.is_counted[at]:
                atoms += _add_density(equations, unknowns, len(rows))
        _store(equations, rows, pointer(equations.log_densities, 0), into.log_densities[component])
        for row in rows[: len(rows) if atoms else 0]:
            into.atoms[component, row] = atoms
        if len(task.targets):
            _solve(cases, rows, equations, unknowns, len(task.pairs) > 0, stop)
            _report(task, cases, rows, equations, into, component)


@inlined
def _is_blank(cases: Cases, variable: int, row: int) -> bool:
    line = cases.line_of[variable]
    return bool(line < 0 or math.isnan(cases.readings[line, row]))


@inlined
def _read(equations: _Equations, rows: Integers, line: Floats) -> Pointer:
    """The line's numbers in these rows, side by side."""
    if equations.is_in_order:
        return pointer(line, rows[0])
    for lane in range(len(rows)):
        equations.gathered[lane] = line[rows[lane]]
    return pointer(equations.gathered, 0)


@inlined
def _store(equations: _Equations, rows: Integers, lanes: Pointer, line: Floats) -> None:
    if equations.is_in_order:
        into = pointer(line, rows[0])
        for lane in range(len(rows)):
            into[lane] = lanes[lane]
    else:
        for lane in range(len(rows)):
            line[rows[lane]] = lanes[lane]


@inlined
def _row(triangle: Floats, row: int) -> Pointer:
    return pointer(triangle, row * (row + 1) // 2)


@inlined
def _lanes(equations: _Equations, row: int) -> Pointer:
    return pointer(equations.offsets, row * equations.lanes)


@inlined
def _load(
    model: Gaussians, cases: Cases, rows: Integers, equations: _Equations, variable: int, row: int
) -> None:
    """Write the variable's regression in this row, with the readings moved into its offset."""
    start = model.number_start[variable]
    for at in range(model.switch_start[variable], model.switch_start[variable + 1]):
        start += model.strides[at] * equations.states[model.switches[at]]
    block, weights = pointer(model.numbers, start), _row(equations.weights, row)
    offsets = _lanes(equations, row)
    equations.variances[row], equations.first[row] = block[VARIANCE], row
    for column in range(row):
        weights[column] = 0.0
    exact = len(rows) if block[VARIANCE] == 0 else 0  # only then do the sizes matter
    fill(offsets, block[INTERCEPT], len(rows))
    fill(pointer(equations.sizes, 0), abs(block[INTERCEPT]), exact)
    first, end = model.parent_start[variable], model.parent_start[variable + 1]
    for at in range(first, end + 1):
        term = model.parents[at] if at < end else variable
        weight = block[WEIGHTS + at - first] if at < end else -1.0
        if not _is_blank(cases, term, rows[0]):
            readings = _read(equations, rows, cases.readings[cases.line_of[term]])
            for lane in range(len(rows)):
                offsets[lane] += weight * readings[lane]
            for lane in range(exact):
                equations.sizes[lane] += abs(weight * readings[lane])
        elif at < end:
            weights[equations.unknown_of[term]] = weight
            equations.first[row] = min(equations.first[row], equations.unknown_of[term])


@inlined
def _absorb(equations: _Equations, row: int, count: int) -> None:
    """Reverse the arcs into the reading in this row, the latest first, until it has no parent."""
    own = _row(equations.weights, row)
    for parent in range(row - 1, -1, -1):
        if parent < equations.first[row]:
            return
        if abs(own[parent]) >= _NEGLIGIBLE:
            _reverse(equations, row, parent, own[parent], count)


@inlined
def _reverse(equations: _Equations, row: int, parent: int, weight: float, count: int) -> None:
    """Each takes the other's parents, and `parent` is conditioned on the reading."""
    variance, shared = equations.variances[row], weight * equations.variances[parent]
    total = variance + weight * shared
    kept, gain = (variance / total, shared / total) if total > 0 else (1.0, 0.0)
    equations.variances[row] = total
    equations.variances[parent] *= kept
    first = min(equations.first[row], equations.first[parent])
    equations.first[row] = equations.first[parent] = first
    mine = pointer(_row(equations.weights, row), first)
    theirs = pointer(_row(equations.weights, parent), first)
    rounding = _CANCELLED if variance == 0 else 0.0
    for column in range(parent - first):
        before, summed = mine[column], mine[column] + weight * theirs[column]
        theirs[column] = kept * theirs[column] - gain * before
        mine[column] = 0.0 if abs(summed) < rounding * abs(before) else summed
    offsets, residuals = _lanes(equations, parent), _lanes(equations, row)
    for lane in range(count if total == 0 else 0):
        equations.sizes[lane] += abs(weight * offsets[lane])
    for lane in range(count):
        term = weight * offsets[lane]
        offsets[lane] = kept * offsets[lane] - gain * residuals[lane]
        residuals[lane] += term


@inlined
def _add_density(equations: _Equations, row: int, count: int) -> bool:
    """Of the absorbed reading. Returns whether it is an atom."""
    variance, residuals = equations.variances[row], _lanes(equations, row)
    totals = pointer(equations.log_densities, 0)
    if variance == 0:
        for lane in range(count):
            if abs(residuals[lane]) > _AGREES * equations.sizes[lane]:
                totals[lane] = -np.inf
        return True
    constant, scale = _LOG_TWO_PI + math.log(variance), 1 / math.sqrt(variance)
    for lane in range(count):
        totals[lane] -= (constant + (residuals[lane] * scale) ** 2) / 2
    return False


@inlined
def _solve(
    cases: Cases, rows: Integers, equations: _Equations, unknowns: int, factors: bool, stop: Stop
) -> None:
    """Forward substitution: offsets become means or draws, and with `factors` the factor is set."""
    for row in range(unknowns):
        if is_stopped(stop):
            return
        weights, means = _row(equations.weights, row), _lanes(equations, row)
        own, deviation = _row(equations.factor, row), math.sqrt(equations.variances[row])
        width = row if factors else 0
        for column in range(width):
            own[column] = 0.0
        own[row] = deviation
        for parent in range(equations.first[row], row):
            weight = weights[parent]
            if weight == 0:
                continue
            earlier, theirs = _lanes(equations, parent), _row(equations.factor, parent)
            for lane in range(len(rows)):
                means[lane] += weight * earlier[lane]
            for column in range(min(width, parent + 1)):
                own[column] += weight * theirs[column]
        for column in range(width):
            own[column] = own[column] if abs(own[column]) > _NEGLIGIBLE else 0.0
        if len(cases.noise):
            noise = pointer(cases.noise[cases.line_of[equations.variable_of[row]]], 0)
            for lane in range(len(rows)):
                means[lane] += deviation * noise[rows[lane]]


@inlined
def _report(
    task: Task, cases: Cases, rows: Integers, equations: _Equations, into: Moments, component: int
) -> None:
    for at, target in enumerate(task.targets):
        if _is_blank(cases, target, rows[0]):
            found = _lanes(equations, equations.unknown_of[target])
        else:
            found = _read(equations, rows, cases.readings[cases.line_of[target]])
        _store(equations, rows, found, into.means[component, at])
    for at in range(len(task.pairs)):
        one, other, covariance = task.pairs[at, 0], task.pairs[at, 1], 0.0
        if _is_blank(cases, one, rows[0]) and _is_blank(cases, other, rows[0]):
            one, other = equations.unknown_of[one], equations.unknown_of[other]
            left, right = _row(equations.factor, one), _row(equations.factor, other)
            for column in range(min(one, other) + 1):
                covariance += left[column] * right[column]
        fill(pointer(equations.gathered, 0), covariance, len(rows))
        _store(equations, rows, pointer(equations.gathered, 0), into.covariances[component, at])
