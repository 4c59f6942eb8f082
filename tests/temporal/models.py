"""Dynamic networks for tests, and the static networks that they unroll to."""

from dataclasses import replace

import numpy as np

import beliefd
from beliefd_server.formats import write_network
from beliefd_server.network import Network, Provenance, Table, Transition
from tests.oracle import random_evidence, random_network, random_rows


def hidden_markov(start, transition, emission):
    """Hidden X and observed O, with states named "0", "1" and so on."""
    network = beliefd.Network().add("X", range(len(start)), table=start)
    network.add("O", range(np.shape(emission)[1]), ["X"], emission)
    return network.add_transition("X", ["X"], transition)


def weather():
    network = beliefd.Network().add("Rain", ["yes", "no"], table=[0.5, 0.5])
    network.add("Umbrella", ["yes", "no"], ["Rain"], [[0.9, 0.1], [0.2, 0.8]])
    return network.add_transition("Rain", ["Rain"], [[0.7, 0.3], [0.3, 0.7]])


def random_dynamic(rng, zeros=0.2):
    """Any variable may have a transition, from any others, or from none."""
    static = random_network(rng, int(rng.integers(1, 6)), 3, 3, zeros)
    variables = list(static.variables)
    for index in rng.permutation(len(variables))[: rng.integers(1, 4)]:
        previous = [variables[at] for at in rng.permutation(len(variables))[: rng.integers(3)]]
        family = [*previous, *(variables[at] for at in (*static.parents[index], index))]
        table = random_rows(rng, tuple(len(each.states) for each in family), zeros)
        transition = Transition(tuple(each.name for each in previous), table)
        variables[index] = replace(variables[index], transition=transition)
    return Network(variables)


def random_steps(rng, network, count):
    """Findings of every kind with gaps, and some variables that are seen at every step."""
    steps = [random_evidence(rng, network) for _ in range(count)]
    for variable in network.variables:
        if rng.random() < 0.25:
            for step in steps:
                step[variable.name] = variable.states[rng.integers(len(variable.states))]
    return steps


def register(client, network, folder):
    (path := folder / "random.json").write_bytes(write_network(network, "json"))
    return client.register("random", path)


def unroll(network, count):
    def copy(variable, step):
        parents, distribution = [f"{name}@{step}" for name in variable.parents], None
        if step and variable.transition:
            parents[:0] = [f"{name}@{step - 1}" for name in variable.transition.previous]
            distribution = Table(variable.transition.probabilities)
        return replace(
            variable,
            name=f"{variable.name}@{step}",
            parents=tuple(parents),
            distribution=distribution or variable.distribution,
            transition=None,
            provenance=Provenance(),
        )

    return Network(copy(each, step) for step in range(count) for each in network.variables)


def spread(steps):
    """As evidence on the unrolled network."""
    return {f"{name}@{at}": value for at, step in enumerate(steps) for name, value in step.items()}
