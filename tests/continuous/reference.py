"""Random mixed networks, and their answers by enumeration and dense covariance matrices."""

from itertools import product

import numpy as np
from scipy.special import logsumexp
from scipy.stats import norm

import beliefd


class Reference:
    """Discrete variables D0, D1, ... and continuous ones X0, X1, ..., each with earlier parents."""

    def __init__(self, seed, discrete=3, continuous=5):
        self.random = random = np.random.default_rng(seed)
        self.sizes = {f"D{at}": int(random.integers(2, 4)) for at in range(discrete)}
        self.tables, self.gaussians = {}, {}
        for name, size in self.sizes.items():
            parents = self._some(self.tables, 0.5)
            shape = [self.sizes[parent] for parent in parents]
            self.tables[name] = parents, random.dirichlet(np.ones(size), shape)
        for at in range(continuous):
            switches, parents = self._some(self.sizes, 0.35), self._some(self.gaussians, 0.45)
            shape = [self.sizes[switch] for switch in switches]
            weights = random.normal(size=(*shape, len(parents)))
            numbers = random.normal(0, 2, shape), weights, random.uniform(0.2, 2, shape)
            self.gaussians[f"X{at}"] = switches, parents, *numbers

    def _some(self, names, chance):
        return [str(name) for name in self.random.permutation(list(names)) if self._coin(chance)]

    def _coin(self, chance):
        return self.random.random() < chance

    def network(self):
        """Children are declared before their parents, and the two kinds of parent interleave."""
        net = beliefd.Network()
        for name, (switches, parents, *numbers) in reversed(self.gaussians.items()):
            net.add_gaussian(name, [*parents[:1], *switches, *parents[1:]], *numbers)
        for name, (parents, table) in self.tables.items():
            net.add(name, [f"s{at}" for at in range(self.sizes[name])], parents, table)
        return net

    def findings(self, chance=0.4):
        states = {name: f"s{self.random.integers(size)}" for name, size in self.sizes.items()}
        values = {name: float(self.random.normal(0, 2)) for name in self.gaussians}
        return {name: value for name, value in (states | values).items() if self._coin(chance)}

    def answer(self, evidence, do=None):
        do, cases, logs, normals = do or {}, [], [], []
        for states in product(*map(range, self.sizes.values())):
            case, chance = dict(zip(self.sizes, states, strict=True)), 1.0
            for name, (parents, table) in self.tables.items():
                if name in do:
                    chance *= do[name] == f"s{case[name]}"
                else:
                    chance *= table[tuple(case[each] for each in (*parents, name))]
                finding = evidence.get(name, f"s{case[name]}")
                chance *= ({finding: 1} if isinstance(finding, str) else finding).get(
                    f"s{case[name]}", 0
                )
            if chance:
                *normal, log_density = self._condition(case, evidence, do)
                cases.append(case)
                logs.append(np.log(chance) + log_density)
                normals.append(normal)
        return Answer(self, cases, np.array(logs), *map(np.array, zip(*normals, strict=True)))

    def _condition(self, case, evidence, do):
        names = list(self.gaussians)
        system, (offsets, noise) = np.eye(len(names)), np.zeros((2, len(names)))
        for at, (switches, parents, *numbers) in enumerate(self.gaussians.values()):
            intercept, weights, variance = (
                part[tuple(case[switch] for switch in switches)] for part in numbers
            )
            if names[at] in do:
                offsets[at] = do[names[at]]
            else:
                offsets[at], noise[at] = intercept, variance
                system[at, [names.index(parent) for parent in parents]] = -weights
        inverse = np.linalg.inv(system)
        mean, covariance = inverse @ offsets, inverse * noise @ inverse.T
        seen = [at for at, name in enumerate(names) if name in evidence]
        residual = np.array([evidence[names[at]] for at in seen]) - mean[seen]
        block = covariance[np.ix_(seen, seen)]
        gain = np.linalg.solve(block, covariance[seen]).T
        distance = residual @ np.linalg.solve(block, residual)
        log_density = -(np.linalg.slogdet(2 * np.pi * block)[1] + distance) / 2
        return mean + gain @ residual, covariance - gain @ covariance[seen], log_density


class Answer:
    def __init__(self, reference, cases, logs, means, covariances):
        self._sizes, self._names = reference.sizes, list(reference.gaussians)
        self.cases, self.means, self.covariances = cases, means, covariances
        self.log_evidence = logsumexp(logs)
        self.weights = np.exp(logs - self.log_evidence)

    def joint(self, names):
        table = np.zeros([self._sizes[name] for name in names])
        for case, weight in zip(self.cases, self.weights, strict=True):
            table[tuple(case[name] for name in names)] += weight
        return table

    def mean(self, name):
        return self.weights @ self.means[:, self._names.index(name)]

    def covariance(self, one, other):
        first, second = map(self._names.index, (one, other))
        apart = (self.means[:, first] - self.mean(one)) * (self.means[:, second] - self.mean(other))
        return self.weights @ (self.covariances[:, first, second] + apart)

    def cdf(self, name, x):
        at = self._names.index(name)
        return self.weights @ norm.cdf(x, self.means[:, at], self.covariances[:, at, at] ** 0.5)
