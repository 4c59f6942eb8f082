"""Random questions whose answers are known, and small networks that are hard in one way."""

from typing import NamedTuple

import numpy as np

from beliefd_server.engine import Engine
from beliefd_server.network import Network
from beliefd_server.resources.job import Job, MemoryBudget
from tests.oracle import full_joint, marginalise, network_of, random_evidence, random_network


class Case(NamedTuple):
    network: Network
    engine: Engine
    evidence: dict
    do: dict

    def joint(self, evidence=None):
        """P(every variable, evidence), under the intervention."""
        return full_joint(self.network, self.evidence if evidence is None else evidence, self.do)

    def posterior(self, variables, evidence=None):
        table = marginalise(self.joint(evidence), variables)
        return table / table.sum()


def possible_cases(count, variables=7):
    """Every third has an intervention."""
    for seed in range(count):
        rng = np.random.default_rng(seed)
        network = random_network(rng, variables)
        forced = network.variables[rng.integers(variables)]
        do = {forced.name: forced.states[-1]} if seed % 3 == 0 else {}
        case = Case(network, Engine(network).intervened(do), random_evidence(rng, network), do)
        if case.joint().any():
            yield case


def nearly_certain(seed, variables=12, findings=3):
    """Rules that fail between once in a hundred times and never, and findings that break them."""
    rng, families = np.random.default_rng(seed), {}
    for index in range(variables):
        parents = rng.choice(index, min(index, rng.integers(5)), replace=False)
        shape = (2,) * len(parents)
        failure = 10.0 ** -rng.uniform(2, 12, shape) * (rng.random(shape) < 0.7)
        rule = np.eye(2)[rng.integers(2, size=shape)]
        families[f"V{index}"] = [f"V{at}" for at in parents], abs(rule - failure[..., None])
    network = network_of(**families)
    evidence = {name: str(rng.integers(2)) for name in list(families)[-findings:]}
    return Case(network, Engine(network), evidence, {})


def job_within(size):
    return Job(MemoryBudget(size))


def torn_cause(children):
    """Every child says "0", half of them for each state of C. Plain numbers underflow."""
    tables = [[[0.001, 0.999], [0.002, 0.998]], [[0.002, 0.998], [0.001, 0.999]]]
    leaves = {f"F{at}": (["C"], tables[at > children // 2]) for at in range(children)}
    return network_of(C=([], [0.5, 0.5]), **leaves), dict.fromkeys(leaves, "0")


def fraud():
    alert = [[1 - 1e-6, 1e-6], [0.01, 0.99]]
    return network_of(Fraud=([], [1 - 1e-9, 1e-9]), Alert=(["Fraud"], alert))
