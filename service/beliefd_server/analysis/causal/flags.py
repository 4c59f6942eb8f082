"""Flags: variables that say whether a case falls in a row of a table that no data showed."""

from itertools import count
from typing import NamedTuple

import numpy as np

from beliefd.encoding.flags import Flags, unpack_flags
from beliefd_server.network import Deterministic, Network, Transition, Variable
from beliefd_server.network.causal.graph import Gap
from beliefd_server.network.causal.identification import graph_of

FLAG_STATES = ("seen", "unseen")


class Combinations(NamedTuple):
    parents: list[Variable]
    """The discrete ones. A transition's start with those in the step before."""
    unseen: Flags
    """With them as axes."""


def combinations(network: Network, gap: Gap) -> Combinations:
    variable = network.variables[gap.variable]
    names, packed = variable.parents, variable.provenance.unseen
    if gap.in_transition and variable.transition:
        names, packed = variable.transition.previous + names, variable.provenance.unseen_transition
    parents = (network.variables[network.index[name]] for name in names)
    discrete = [parent for parent in parents if parent.states]
    return Combinations(discrete, unpack_flags(packed, [len(each.states) for each in discrete]))


def with_flags(network: Network) -> Network:
    """The flags come last, in the order of their gaps."""
    names = (name for at in count() if (name := f"flag {at}") not in network.index)
    flags = [_flag(next(names), network, gap) for gap in sorted(graph_of(network).gaps)]
    return Network([*network.variables, *flags])


def _flag(name: str, network: Network, gap: Gap) -> Variable:
    """Beside a transition, a variable's own table counts at step 0 alone."""
    parents, unseen = combinations(network, gap)
    names, outcomes = tuple(parent.name for parent in parents), unseen.astype(np.int64)
    if not (transition := network.variables[gap.variable].transition):
        return Variable(name, FLAG_STATES, names, Deterministic(outcomes))
    previous = transition.previous if gap.in_transition else ()
    seen = np.zeros(outcomes.shape[len(previous) :], np.int64)
    first, later = (seen, outcomes) if gap.in_transition else (outcomes, seen)
    return Variable(
        name,
        FLAG_STATES,
        names[len(previous) :],
        Deterministic(first),
        transition=Transition(previous, np.eye(2)[later]),
    )
