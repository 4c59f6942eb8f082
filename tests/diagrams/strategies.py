"""Small random influence diagrams, and their answers from a list of every strategy."""

from dataclasses import dataclass, field
from itertools import permutations, product
from math import prod

import numpy as np

import beliefd

MOST_STRATEGIES = 20_000


@dataclass
class Sketch:
    """A diagram in plain arrays. Variables follow their parents, and states are "0", "1", ..."""

    sizes: dict = field(default_factory=dict)
    parents: dict = field(default_factory=dict)
    tables: dict = field(default_factory=dict)
    utilities: dict = field(default_factory=dict)

    @property
    def decisions(self):
        return [name for name in self.sizes if name not in self.tables]

    def network(self, rng):
        """Declared in a random order."""
        net = beliefd.Network()
        for name in rng.permutation(list(self.parents)).tolist():
            if name in self.utilities:
                net.add_utility(name, self.parents[name], self.utilities[name])
            elif name in self.tables:
                net.add(name, range(self.sizes[name]), self.parents[name], self.tables[name])
            else:
                net.add_decision(name, range(self.sizes[name]), self.parents[name])
        return net

    def ancestors(self, name, stopping_at=()):
        parents = () if name in stopping_at else self.parents[name]
        return {*parents}.union(*(self.ancestors(parent, stopping_at) for parent in parents))

    def orders(self, taken=()):
        """All that the arcs allow. A decision already taken comes as early as it can."""
        earlier = {each: self.ancestors(each) & {*self.decisions} for each in self.decisions}
        for order in permutations(self.decisions):
            ready = [
                {each for each in order[at:] if earlier[each] <= {*order[:at]}}
                for at in range(len(order))
            ]
            if all(each in (now & {*taken} or now) for each, now in zip(order, ready, strict=True)):
                yield order

    def spread(self, table, names):
        """With an axis for every variable that has states."""
        table = np.transpose(table, np.argsort([list(self.sizes).index(name) for name in names]))
        return table.reshape([size if name in names else 1 for name, size in self.sizes.items()])

    def weights(self, evidence):
        """P(chance variables, evidence | decisions), zero but for the options taken."""
        joint = np.ones(list(self.sizes.values()))
        for name, table in self.tables.items():
            joint *= self.spread(table, [*self.parents[name], name])
        for name, finding in evidence.items():
            if isinstance(finding, dict):
                joint *= self.spread(np.array(list(finding.values())), [name])
            else:
                joint *= self.spread(np.eye(self.sizes[name])[int(finding)], [name])
        return joint

    def known(self, order, decision):
        earlier = order[: order.index(decision) + 1]
        return sorted({*earlier[:-1]}.union(*(self.parents[each] for each in earlier)))

    def strategy_count(self, order):
        situations = (prod(map(self.sizes.get, self.known(order, each))) for each in order)
        return prod(
            self.sizes[each] ** count for each, count in zip(order, situations, strict=True)
        )

    def best_worth(self, order, evidence):
        """NaN if the evidence is impossible."""
        joints = self.weights(evidence)[None]
        for decision in (each for each in order if each not in evidence):
            known = self.known(order, decision)
            shape = [self.sizes[name] for name in known]
            rules = product(range(self.sizes[decision]), repeat=prod(shape))
            policies = np.eye(self.sizes[decision])[np.array(list(rules))]
            spread = [
                self.spread(each.reshape(*shape, -1), [*known, decision]) for each in policies
            ]
            joints = (joints[:, None] * np.array(spread)).reshape(-1, *joints.shape[1:])
        return self.worths(joints).max()

    def worths(self, joints):
        total = sum(
            self.spread(table, self.parents[name]) for name, table in self.utilities.items()
        )
        axes = tuple(range(1, joints.ndim))
        with np.errstate(invalid="ignore"):
            return np.where(joints > 0, joints * total, 0).sum(axes) / joints.sum(axes)

    def joint_under(self, policies, evidence):
        """The weights when the open decisions follow the client's `policies`."""
        joint = self.weights(evidence)
        for decision, policy in policies.items():
            choices = np.array(policy.choices(), int).reshape([*map(len, policy.known.values())])
            joint *= self.spread(np.eye(self.sizes[decision])[choices], [*policy.known, decision])
        return joint


def random_sketch(rng, ordered):
    """With zeros, ties, single states and forbidden cases, and few enough strategies to list."""
    while True:
        sketch = _draw(rng, ordered)
        if all(sketch.strategy_count(order) <= MOST_STRATEGIES for order in sketch.orders()):
            return sketch


def random_evidence(rng, sketch):
    """Some decisions taken, and findings that are no consequence of the others."""
    evidence = {
        each: str(rng.integers(sketch.sizes[each]))
        for each in sketch.decisions
        if rng.random() < 0.25
    }
    still_open = {*sketch.decisions} - {*evidence}
    for name in sketch.tables:
        if rng.random() < 0.3 and not sketch.ancestors(name, sketch.decisions) & still_open:
            likelihoods = dict(enumerate(rng.random(sketch.sizes[name]).tolist()))
            state = str(rng.integers(sketch.sizes[name]))
            evidence[name] = likelihoods if rng.random() < 0.3 else state
    return evidence


def _draw(rng, ordered):
    sketch = Sketch()

    def some(most):
        return rng.permutation(list(sketch.sizes))[: rng.integers(most + 1)].tolist()

    kinds = rng.permutation(["C"] * rng.integers(2, 6) + ["D"] * rng.integers(2 - ordered, 4))
    for at, kind in enumerate(kinds):
        name, size, parents = f"{kind}{at}", int(rng.choice([1, 2, 2, 2, 2, 2, 3])), some(2)
        if kind == "C":
            table = rng.random([*map(sketch.sizes.get, parents), size]) ** 2
            table[(table < 0.05) & (table < table.max(axis=-1, keepdims=True))] = 0
            sketch.tables[name] = table / table.sum(axis=-1, keepdims=True)
        elif ordered:
            parents = list(dict.fromkeys([*parents, *sketch.decisions[-1:]]))
        else:
            parents = [each for each in parents if each in sketch.tables] or [*sketch.tables][-1:]
        sketch.sizes[name], sketch.parents[name] = size, parents
    for at in range(rng.integers(1, 5)):
        parents = sketch.parents[f"U{at}"] = list(dict.fromkeys(some(3) + some(1)))
        shape = [*map(sketch.sizes.get, parents)]
        table = np.array(rng.integers(-9, 10, shape), float)
        sketch.utilities[f"U{at}"] = np.where(rng.random(shape) < 0.02, -np.inf, table)
    return sketch
