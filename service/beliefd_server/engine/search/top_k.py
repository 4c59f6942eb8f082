"""The best few explanations, read off one forward pass of a plan or a circuit."""

import math

import numpy as np

from beliefd_server.engine.circuits.circuit import Circuit, Values, entries_of, update
from beliefd_server.engine.dense.semiring import LOG_MAX, semiring_of, times
from beliefd_server.engine.dense.traceback import assign, locate
from beliefd_server.engine.planning.plan import Plan
from beliefd_server.engine.search.ranking import allowance, inherit, offer, open_ranking
from beliefd_server.jit.arrays import Floats, Integers, Records, Stop
from beliefd_server.jit.compiler import inlined, kernel, routine
from beliefd_server.jit.intrinsics import is_stopped

_PAIR = 2**32  # in a circuit, a choice is an entry of each operand


@kernel
def rank_plan(
    plan: Plan, arena: Floats, in_logs: bool, states: Integers, losses: Floats, stop: Stop
) -> int:
    """Fill a line of `states` and a loss for each explanation, and return how many there are.

    The first line comes with the observed states.
    """
    ranking = open_ranking(len(losses), len(plan.steps))
    for rank in range(len(ranking)):
        deviation = ranking[rank]
        if deviation.loss == np.inf or is_stopped(stop):
            return rank
        losses[rank] = deviation.loss
        if rank:
            inherit(states, rank, deviation.parent)
            assign(plan, plan.steps[deviation.position], deviation.choice, states[rank])
        _trace_plan(plan, arena, in_logs, ranking, rank, states[rank])
    return len(ranking)


@kernel
def rank_circuit(
    circuit: Circuit,
    priors: Floats,
    observed: Integers,
    log_likelihoods: Floats,
    roles: Integers,
    arena: Floats,
    answer: tuple[Integers, Floats, Stop],
) -> float:
    """As `rank_plan`, with the forward pass included. A loss is minus ln of a probability."""
    states, losses, stop = answer
    nodes, values = (
        circuit.nodes,
        update(LOG_MAX, circuit, priors, observed, log_likelihoods, roles, arena),
    )
    ranking = open_ranking(len(losses), len(nodes))
    entries = np.empty((len(ranking), len(nodes)), np.int64)
    for index, node in enumerate(nodes):
        if node.is_root:
            entries[0, index] = node.start
            ranking[0].loss -= entries_of(values, index)[node.start]
    for rank in range(len(ranking)):
        deviation, chosen = ranking[rank], entries[rank]
        if deviation.loss == np.inf or is_stopped(stop):
            return rank
        losses[rank] = deviation.loss
        if rank:
            inherit(entries, rank, deviation.parent)
            node = nodes[deviation.position]
            chosen[node.left], chosen[node.right] = divmod(deviation.choice, _PAIR)
        for index in range(len(nodes) - 1, -1, -1):
            node = nodes[index]
            if node.variable >= 0:
                states[rank, node.variable] = chosen[index] - node.start
            elif node.left >= 0 and index < deviation.position:
                choice = _choose_row(circuit, values, index, chosen[index], ranking, rank)
                chosen[node.left], chosen[node.right] = divmod(choice, _PAIR)
    return len(ranking)


@routine
def _trace_plan(
    plan: Plan, arena: Floats, in_logs: bool, ranking: Records, rank: int, states: Integers
) -> None:
    semiring = semiring_of(True, in_logs)
    for position in range(ranking[rank].position - 1, -1, -1):
        step = plan.steps[position]
        if not step.maximises or step.summed_entries == 1:
            continue
        left, right = locate(plan, arena, step, states)
        lanes = plan.tensors[step.product].inner
        best, best_value = 0, -np.inf
        for choice in range(step.summed_entries):
            value = times(semiring, left[choice * lanes], right[choice * step.right_lanes])
            if value > best_value:
                best, best_value = choice, value
        assign(plan, step, best, states)

        room = allowance(ranking, rank)
        least = times(semiring, best_value, -room if in_logs else math.exp(-room))
        for choice in range(step.summed_entries):
            value = times(semiring, left[choice * lanes], right[choice * step.right_lanes])
            if value > least and choice != best:
                regret = best_value - value if in_logs else math.log(best_value / value)
                offer(ranking, rank, position, choice, regret)


@inlined
def _choose_row(
    circuit: Circuit, values: Values, position: int, entry: int, ranking: Records, rank: int
) -> int:
    """The first row that gives this entry of the product its value. The others are offered."""
    node, best_value, best = circuit.nodes[position], entries_of(values, position)[entry], -1
    left, right = entries_of(values, node.left), entries_of(values, node.right)
    for index in range(node.first_group, node.end_group):
        group = circuit.groups[index]
        if right[group.right] != -np.inf:
            for at in range(group.first_row, group.end_row):
                row = circuit.rows[at]
                if row.product == entry:
                    choice = np.int64(row.left) * _PAIR + np.int64(group.right)
                    value = left[row.left] + right[group.right]
                    if value == best_value and best < 0:
                        best = int(choice)
                    elif best_value - value < allowance(ranking, rank):
                        offer(ranking, rank, position, int(choice), best_value - value)
    return best
