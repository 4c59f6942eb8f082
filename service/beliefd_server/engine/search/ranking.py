"""Lawler's partitioning: ranking the best few explanations as they are traced back.

A traceback makes a choice at each position, from the last to the first. Every explanation but the
best copies a better one down to some position, chooses otherwise there, and then chooses as well
as it can. No two have the same parent, position and choice, so none comes twice.
"""

import numpy as np

from beliefd_server.jit.arrays import Integers, Records, record
from beliefd_server.jit.compiler import allocating, inlined, routine

TIE = 1e-10
"""Logarithms this close count as equal, or a search would chase rounding through every tie."""

DEVIATION = record(
    loss=np.float64,  # ln of the best explanation's probability over this one's
    parent=np.int64,  # the rank of the explanation that it copies
    position=np.int64,
    choice=np.int64,
)


@allocating
def open_ranking(top: int, positions: int) -> Records:
    """Deviations by rising loss: those traced so far, then the best on offer, then empty places."""
    ranking = np.zeros(top, DEVIATION)
    ranking[0].position = positions
    for rank in range(1, top):
        ranking[rank].loss = np.inf
    return ranking


@inlined
def allowance(ranking: Records, parent: int) -> float:
    """A deviation from `parent` is ranked only if its regret, the loss it adds, is below this."""
    return float(ranking[len(ranking) - 1].loss - ranking[parent].loss)


@routine
def offer(ranking: Records, parent: int, position: int, choice: int, regret: float) -> None:
    loss, at = ranking[parent].loss + regret, len(ranking) - 1
    if loss < ranking[at].loss:
        while at > parent + 1 and ranking[at - 1].loss > loss:
            ranking[at] = ranking[at - 1]
            at -= 1
        place = ranking[at]
        place.loss, place.parent, place.position, place.choice = loss, parent, position, choice


@inlined
def inherit(choices: Integers, rank: int, parent: int) -> None:
    for at in range(choices.shape[1]):
        choices[rank, at] = choices[parent, at]
