"""Keeping plain numbers in range, however small the total, by exact powers of two.

Every tensor has bounds on its entries above zero, which follow from its operands'. Only when a
product might leave the range are the operands measured, and moved to the middle of it. So no
product underflows, and a total of zero is truly zero. A gradient may, but its entry is below
2**900, so their product, a posterior, is off by less than 2**-122.
"""

import math

import numpy as np

from beliefd_server.engine.dense.contraction import ArenaView
from beliefd_server.jit.arrays import Record, Records, record
from beliefd_server.jit.compiler import inlined, routine
from beliefd_server.jit.intrinsics import integers, is_stopped, pointer

RANGE = record(
    is_known=np.bool_,
    lowest=np.int64,  # in powers of two
    highest=np.int64,
    exponent=np.int64,  # of the factor by which its reader wants it multiplied
)

_WIDEST = 900
_RUN = 2**16
_FRACTION_BITS, _BIAS = 52, 1023
_ALL_BITS = 2**63 - 1


@routine
def keep_in_range(view: ArenaView, tensors: Records, ranges: Records, step: Record) -> bool:
    """Before a step first runs. False if its operands span more than doubles can."""
    left, right, product = ranges[step.left], ranges[step.right], ranges[step.product]
    for index in (step.left, step.right):
        if not ranges[index].is_known:
            _measure(view, tensors[index], ranges[index])
    terms = math.frexp(step.summed_entries - 1.0)[1]
    if _reach(left, right, terms) > _WIDEST:
        for index in (step.left, step.right):
            tensor, own = tensors[index], ranges[index]
            _measure(view, tensor, own)
            own.exponent = min(-(own.lowest + own.highest) // 2, _WIDEST)
            own.lowest, own.highest = own.lowest + own.exponent, own.highest + own.exponent
            rescale(view, tensor.values, tensor.entries, own.exponent)
    product.lowest, product.highest = (
        left.lowest + right.lowest,
        left.highest + right.highest + terms,
    )
    product.is_known = True
    return _reach(left, right, terms) <= _WIDEST


@routine
def rescale(view: ArenaView, start: int, entries: int, exponent: int) -> None:
    for done in range(0, entries if exponent else 0, _RUN):
        if is_stopped(view.stop):
            return
        numbers, factor = pointer(view.numbers, start + done), math.ldexp(1.0, exponent)
        for at in range(min(entries - done, _RUN)):
            numbers[at] *= factor


@inlined
def _reach(left: Record, right: Record, terms: int) -> int:
    return int(max(-left.lowest - right.lowest, left.highest + right.highest + terms))


@routine
def _measure(view: ArenaView, tensor: Record, own: Record) -> None:
    """Numbers that are not negative sort as their bits do, and loops over integers vectorise."""
    least, most = _ALL_BITS, 0
    for done in range(0, tensor.entries, _RUN):
        if is_stopped(view.stop):
            break
        bits = integers(pointer(view.numbers, tensor.values + done))
        for at in range(min(tensor.entries - done, _RUN)):
            size = bits[at] & _ALL_BITS
            least, most = min(least, (size - 1) & _ALL_BITS), max(most, size)
    own.is_known, own.lowest, own.highest = True, 0, 0
    if most:
        exponent = (least + 1) >> _FRACTION_BITS
        own.lowest = exponent - _BIAS if exponent else -_BIAS - _FRACTION_BITS
        own.highest = (most >> _FRACTION_BITS) - _BIAS + 1
