"""Scaled forward-backward (Rabiner) and Viterbi on one hidden chain, with no plan to interpret.

The sums are in plain numbers. Where those might lose something, a loop stops and says how far it
came, and the general loops take the next steps. A message is rescaled only now and then, since
each step would otherwise wait for a division.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beliefd_server.engine.dense.semiring import (
    LOG_MAX,
    SUM,
    add_rows,
    add_scaled,
    fill,
    plus,
    times,
    zero,
)
from beliefd_server.engine.sequence.messages import any_between, has_logs, largest_of
from beliefd_server.engine.sequence.sweep import UNCERTAIN
from beliefd_server.jit.arrays import Floats, Integers, Pointer, Stop, integer
from beliefd_server.jit.compiler import inlined, kernel
from beliefd_server.jit.intrinsics import is_stopped, pointer

SMALLEST = 1e-90
"""A product of three numbers this large is far from underflow."""

_RESCALE_BELOW = 1e-20
_STEPS_UNSCALED = 32  # for logarithms
_FEW_STATES = 16  # below this, vector loops take longer to enter than to run


class Chain(NamedTuple):
    """Plain numbers for sums, and logarithms for maxima."""

    start: Floats
    transition: Floats
    """(previous state, state)"""
    transposed: Floats
    emissions: Floats
    """For each line of `codes`, the states' likelihoods under a blank, then under each code."""
    first_emission: Integers
    """Where each line's row for code 0 begins."""
    likelihoods: Floats
    """Of the uncertain findings on the chain itself."""
    codes: NDArray[np.int32]
    starts: NDArray[np.bool_]
    smallest_entry: float
    """Of a message, other than zero. It is 0 where every state soon leads to every other."""


class Tallies(NamedTuple):
    """What the forward loop adds to. They are empty unless counts are asked for."""

    start: Floats
    transition: Floats
    """Still to be multiplied by the transition."""
    emissions: Floats
    weights: Floats
    """Of each step; or empty, for 1 each."""


class Outputs(NamedTuple):
    totals: Floats
    """P(step | earlier steps)"""
    posteriors: Floats
    """(steps, states), or empty."""
    tallies: Tallies


@kernel
def markov_forward(
    chain: Chain, begin: int, belief: Floats, betas: Floats, outputs: Outputs, stop: Stop
) -> int:
    """As `carry_forward`. Constant sizes let the compiler unroll the smallest chains."""
    size, scratch = len(belief), np.empty(4 * len(belief))
    if size == 2:
        return _forward(integer(2), chain, begin, belief, betas, outputs, scratch, stop)
    if size == 4:
        return _forward(integer(4), chain, begin, belief, betas, outputs, scratch, stop)
    return _forward(size, chain, begin, belief, betas, outputs, scratch, stop)


@kernel
def markov_backward(
    chain: Chain, maximises: bool, begin: int, betas: Floats, log_scales: Floats, stop: Stop
) -> int:
    """As `carry_backward`, but it returns how many steps it took. Sums get no `log_scales`."""
    size, scratch = len(chain.start), np.empty(len(chain.start))
    if not maximises:
        return _backward(integer(SUM), size, chain, begin, betas, log_scales, scratch, stop)
    best = integer(LOG_MAX)
    if size == 2:
        return _backward(best, integer(2), chain, begin, betas, log_scales, scratch, stop)
    if size == 3:
        return _backward(best, integer(3), chain, begin, betas, log_scales, scratch, stop)
    if size == 4:
        return _backward(best, integer(4), chain, begin, betas, log_scales, scratch, stop)
    return _backward(best, size, chain, begin, betas, log_scales, scratch, stop)


@kernel
def markov_traceback(
    chain: Chain, begin: int, state: int, betas: Floats, states: NDArray[np.int32]
) -> float:
    """The best states after `state`. Returns the sum of the scores at sequences' first steps."""
    size, scratch = len(chain.start), np.empty(len(chain.start))
    if size == 2:
        return _traceback(integer(2), chain, begin, state, betas, states, scratch)
    if size == 4:
        return _traceback(integer(4), chain, begin, state, betas, states, scratch)
    return _traceback(size, chain, begin, state, betas, states, scratch)


@inlined
def _forward(
    size: int,
    chain: Chain,
    begin: int,
    belief: Floats,
    betas: Floats,
    outputs: Outputs,
    scratch: Floats,
    stop: Stop,
) -> int:
    now, ahead, joint = pointer(scratch, 0), pointer(scratch, size), pointer(scratch, 2 * size)
    before, last, done = pointer(belief, 0), 1.0, 0
    totals = pointer(outputs.totals, 0)
    if has_logs(before, size) or any_between(before, size, 0.0, chain.smallest_entry):
        return 0
    while done < len(outputs.totals) and not is_stopped(stop):
        if chain.starts[begin + done]:
            _copy(ahead, pointer(chain.start, 0), 1.0, size)
        else:
            _propagate(integer(SUM), size, ahead, before, pointer(chain.transition, 0))
        seen = _emission(integer(SUM), size, chain, begin + done, pointer(scratch, 3 * size))
        total = _product(now, ahead, seen, size)
        if total < SMALLEST or _is_faint(chain, now, size):
            break
        if outputs.posteriors.size:
            beta = pointer(betas, min(done, len(betas) - 1) * size)
            mass = _product(joint, now, beta, size)
            if mass < SMALLEST * SMALLEST or has_logs(beta, size):
                break
            posterior = pointer(outputs.posteriors, done * size)
            _copy(posterior, joint, 1 / mass, size)
            if len(outputs.tallies.start):
                _tally(size, chain, outputs.tallies, begin + done, posterior, before, ahead)
        totals[done] = total if chain.starts[begin + done] else total / last
        before, now, last, done = now, before, total, done + 1
        if last < _RESCALE_BELOW:
            _copy(before, before, 1 / last, size)
            last = 1.0
    _copy(pointer(belief, 0), before, 1 / last, size)
    return done


@inlined
def _tally(
    size: int,
    chain: Chain,
    tallies: Tallies,
    step: int,
    posterior: Pointer,
    before: Pointer,
    ahead: Pointer,
) -> None:
    """`before` is the last belief, and `ahead`, which this spoils, the prediction."""
    weight = tallies.weights[step] if len(tallies.weights) else 1.0
    for line in range(len(chain.codes)):
        code = chain.codes[line, step]
        if code > UNCERTAIN:
            row = pointer(tallies.emissions, chain.first_emission[line] + code * size)
            _add(row, posterior, weight, size)
    if chain.starts[step]:
        _add(pointer(tallies.start, 0), posterior, weight, size)
        return
    for state in range(size):
        ahead[state] = weight * posterior[state] / ahead[state] if posterior[state] else 0.0
    for state in range(size):
        _add(pointer(tallies.transition, state * size), ahead, before[state], size)


@inlined
def _backward(
    semiring: int,
    size: int,
    chain: Chain,
    begin: int,
    betas: Floats,
    log_scales: Floats,
    scratch: Floats,
    stop: Stop,
) -> int:
    count, weighed, scales = len(log_scales), pointer(scratch, 0), pointer(log_scales, 0)
    if semiring == SUM and has_logs(pointer(betas, count * size), size):
        return 0
    for at in range(count - 1, -1, -1):
        into, after = pointer(betas, at * size), pointer(betas, (at + 1) * size)
        scales[at] = 0.0
        if chain.starts[begin + at]:
            fill(into, 1.0 if semiring == SUM else 0.0, size)
            continue
        seen = _emission(semiring, size, chain, begin + at, weighed)
        for state in range(size):
            weighed[state] = times(semiring, seen[state], after[state])
        _propagate(semiring, size, into, weighed, pointer(chain.transposed, 0))
        if semiring != SUM and at % _STEPS_UNSCALED:
            continue
        largest = largest_of(weighed, size)
        is_lost = semiring == SUM and (largest < SMALLEST or _is_faint(chain, after, size))
        if is_lost or largest == -np.inf or is_stopped(stop):
            return count - 1 - at
        if semiring != SUM:
            scales[at] = largest
            for state in range(size):
                into[state] -= largest
        elif largest < _RESCALE_BELOW:
            _copy(into, into, 1 / largest, size)
    return count


@inlined
def _traceback(
    size: int,
    chain: Chain,
    begin: int,
    state: int,
    betas: Floats,
    states: NDArray[np.int32],
    scratch: Floats,
) -> float:
    log_total, chosen = 0.0, pointer(states, 0)
    for at in range(len(states)):
        seen = _emission(integer(LOG_MAX), size, chain, begin + at, pointer(scratch, 0))
        prior = (
            pointer(chain.start, 0)
            if chain.starts[begin + at]
            else pointer(chain.transition, state * size)
        )
        beta, best, state = pointer(betas, at * size), -np.inf, 0
        for choice in range(size):
            score = prior[choice] + (seen[choice] + beta[choice])
            state += (score > best) * (choice - state)  # a branch here would be mispredicted
            best = plus(LOG_MAX, best, score)
        chosen[at] = state
        if chain.starts[begin + at]:
            log_total += best
    return log_total


@inlined
def _emission(semiring: int, size: int, chain: Chain, step: int, scratch: Pointer) -> Pointer:
    """The likelihood of each state under all of a step's findings."""
    product = _likelihood(size, chain, integer(0), step)
    for line in range(1, len(chain.first_emission)):
        other = _likelihood(size, chain, line, step)
        for state in range(size):
            scratch[state] = times(semiring, product[state], other[state])
        product = scratch
    return product


@inlined
def _likelihood(size: int, chain: Chain, line: int, step: int) -> Pointer:
    code = pointer(chain.codes, line * len(chain.starts))[step]
    if code <= UNCERTAIN:
        return pointer(chain.likelihoods, UNCERTAIN - code)
    return pointer(chain.emissions, pointer(chain.first_emission, 0)[line] + code * size)


@inlined
def _propagate(semiring: int, size: int, into: Pointer, vector: Pointer, matrix: Pointer) -> None:
    """The vector times the matrix. Four columns at a time keep their totals in registers."""
    if size >= _FEW_STATES:
        fill(into, zero(semiring), size)
        add_rows(semiring, into, matrix, vector, size, size)
        return
    for first in range(0, size, 4):
        second, third, fourth = (
            min(first + 1, size - 1),
            min(first + 2, size - 1),
            min(first + 3, size - 1),
        )
        a, b = times(semiring, vector[0], matrix[first]), times(semiring, vector[0], matrix[second])
        c, d = times(semiring, vector[0], matrix[third]), times(semiring, vector[0], matrix[fourth])
        for state in range(1, size):
            row, weight = pointer(matrix, state * size), vector[state]
            a = plus(semiring, a, times(semiring, weight, row[first]))
            b = plus(semiring, b, times(semiring, weight, row[second]))
            c = plus(semiring, c, times(semiring, weight, row[third]))
            d = plus(semiring, d, times(semiring, weight, row[fourth]))
        into[first], into[second], into[third], into[fourth] = a, b, c, d


@inlined
def _is_faint(chain: Chain, message: Pointer, size: int) -> bool:
    return chain.smallest_entry > 0 and any_between(message, size, 0.0, chain.smallest_entry)


@inlined
def _product(into: Pointer, first: Pointer, second: Pointer, size: int) -> float:
    """Returns its sum."""
    total = 0.0
    for state in range(size):
        into[state] = first[state] * second[state]
        total += into[state]
    return total


@inlined
def _copy(into: Pointer, source: Pointer, scale: float, size: int) -> None:
    for state in range(size):
        into[state] = source[state] * scale


@inlined
def _add(into: Pointer, source: Pointer, scale: float, size: int) -> None:
    add_scaled(SUM, into, source, scale, size)
