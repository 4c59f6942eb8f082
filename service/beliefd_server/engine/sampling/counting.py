"""Adding up weighted draws by state."""

from beliefd_server.engine.sampling.drawing import States
from beliefd_server.jit.arrays import Floats, Integers, Pointer
from beliefd_server.jit.compiler import inlined, kernel
from beliefd_server.jit.intrinsics import pointer

_FEW_STATES = 6  # up to here, a vector pass for each state beats one that waits on its own stores


@kernel
def count_states(
    states: States, starts: Integers, lengths: Integers, weights: Floats, sums: Floats
) -> None:
    """Add each draw's weight, and its square, to `sums`, which has axes (state, power).

    Each line has its first state there, and so many states; with none, it is skipped.
    """
    for line, length in enumerate(lengths):
        own, drawn = pointer(sums, 2 * starts[line]), pointer(states, line * len(weights))
        if length <= _FEW_STATES:
            for state in range(length):
                _count_one(drawn, state, pointer(weights, 0), len(weights), pointer(own, 2 * state))
        else:
            for at, weight in enumerate(weights):
                own[2 * drawn[at]] += weight
                own[2 * drawn[at] + 1] += weight * weight


@inlined
def _count_one(drawn: Pointer, state: int, weights: Pointer, count: int, into: Pointer) -> None:
    total = squares = 0.0
    for at in range(count):
        weight = weights[at] * (drawn[at] == state)
        total += weight
        squares += weight * weight
    into[0] += total
    into[1] += squares
