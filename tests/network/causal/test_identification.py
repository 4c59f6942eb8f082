"""Both halves, on random graphs: what is refused differs between models that the data cannot
tell apart, and what is answered does not. The truth is read off full joint tables."""

from itertools import combinations, product

import numpy as np
import pytest
from networkx import DiGraph, is_directed_acyclic_graph

from beliefd_server.network import Network, Provenance, Table, Variable
from beliefd_server.network.causal.graph import Question
from beliefd_server.network.causal.identification import refusal


def random_parents(random, size, density):
    return [[at for at in range(child) if random.random() < density] for child in range(size)]


def random_question(random, nodes):
    parts = {part: set() for part in Question._fields}
    action, target, *others = random.permutation(nodes).tolist()
    parts["forced" if random.random() < 0.7 else "randomised"].add(action)
    parts["targets"].add(target)
    for node in others:
        part = random.choice([*parts, ""], p=[0.08, 0.3, 0.08, 0.1, 0.06, 0.38])
        parts.get(part, set()).add(node)
    return Question(**parts)


def marked(parents, undirected=(), hidden=()):
    """Only the graph matters."""
    return Network(
        Variable(
            str(child),
            ("0", "1"),
            tuple(map(str, own)),
            Table(np.full([2] * (len(own) + 1), 0.5)),
            provenance=Provenance(
                undirected=tuple(str(at) for at in own if (at, child) in undirected),
                hidden=child in hidden,
            ),
        )
        for child, own in enumerate(parents)
    )


def random_factors(random, parents, sizes):
    """Each with an axis for every variable."""
    factors = []
    for child, own in enumerate(parents):
        shape = [size if at in (child, *own) else 1 for at, size in enumerate(sizes)]
        weights = random.uniform(0.05, 1, shape) ** 2
        factors.append(weights / weights.sum(child, keepdims=True))
    return factors


def multiply(factors):
    joint = 1
    for factor in factors:
        joint = joint * factor
    return joint


def keeping(joint, nodes):
    return joint.sum(tuple(set(range(joint.ndim)) - set(nodes)), keepdims=True)


def answer(factors, question):
    def on(node, values):
        return np.reshape(values, [2 if at == node else 1 for at in range(len(factors))])

    kept = [factor for at, factor in enumerate(factors) if at not in question.actions]
    kept += [on(node, [0, 1]) for node in question.forced | question.observed]
    kept += [on(node, [0.3, 0.7]) for node in question.randomised | question.weighted]
    posterior = keeping(multiply(kept), question.targets).ravel()
    return posterior / posterior.sum()


def colliders(edges):
    return {
        (x, y, middle)
        for (x, middle), (y, other) in combinations(sorted(edges), 2)
        if middle == other and (x, y) not in edges and (y, x) not in edges
    }


def equivalence_class(edges, known):
    """By trying every direction."""
    choices = [[edge] if edge in known else [edge, edge[::-1]] for edge in sorted(edges)]
    graphs = (set(chosen) for chosen in product(*choices))
    own = colliders(edges)
    return [
        each
        for each in graphs
        if colliders(each) == own and is_directed_acyclic_graph(DiGraph(each))
    ]


@pytest.mark.slow
def test_an_effect_is_refused_exactly_where_equivalent_graphs_disagree():
    random, verdicts = np.random.default_rng(1), []
    for _ in range(120):
        size = int(random.integers(3, 7))
        parents = random_parents(random, size, 2.8 / (size + 1))
        edges = {(parent, child) for child, own in enumerate(parents) for parent in own}
        graphs = equivalence_class(edges, {edge for edge in sorted(edges) if random.random() < 0.2})
        network = marked(parents, undirected=edges - set.intersection(*graphs))
        joint = multiply(random_factors(random, parents, [2] * size))
        models = []
        for graph in graphs:
            causes = [[x for x, y in graph if y == child] for child in range(size)]
            models.append(
                [keeping(joint, [at, *own]) / keeping(joint, own) for at, own in enumerate(causes)]
            )
        for _ in range(12):
            question = random_question(random, range(size))
            spread = np.ptp([answer(factors, question) for factors in models], axis=0).max()
            verdicts.append(refusal(network, question) is not None)
            # A distribution beside another action may be refused needlessly, as documented.
            is_excused = verdicts[-1] and question.randomised and len(question.actions) > 1
            assert is_excused or verdicts[-1] == (spread > 1e-13), (edges, graphs, question)
    assert 0.1 < np.mean(verdicts) < 0.8


def moves_unseen(factors, parents, hidden, question):
    """Whether the tables can move in a way that changes the answer, but nothing visible."""
    visible, seen, answered = set(range(len(factors))) - hidden, [], []
    for child, factor in enumerate(factors):
        for cell in np.ndindex(factor.shape):
            moved = factor.astype(complex)
            moved[cell] += 1e-30j  # the complex step gives exact derivatives
            changed = [*factors[:child], moved / moved.sum(child, keepdims=True)]
            changed += factors[child + 1 :]
            seen.append(keeping(multiply(changed), visible).imag.ravel() * 1e30)
            answered.append(answer(changed, question).imag * 1e30)
    fit = np.linalg.lstsq(seen, answered, rcond=1e-11)[0]
    return np.abs(np.array(seen) @ fit - answered).max() > 1e-9


@pytest.mark.slow
def test_an_effect_is_refused_exactly_where_hidden_tables_can_move_it():
    random, verdicts = np.random.default_rng(2), []
    for _ in range(100):
        # Hidden variables have many states, as identification assumes nothing of their number.
        parents = [[], [], *([at + 2 for at in own] for own in random_parents(random, 4, 0.6))]
        for cause in 0, 1:
            for child in random.choice(range(2, 6), 2, replace=False):
                parents[child].append(cause)
        factors = random_factors(random, parents, [5, 5, 2, 2, 2, 2])
        question = random_question(random, range(2, 6))
        verdicts.append(refusal(marked(parents, hidden={0, 1}), question) is not None)
        assert verdicts[-1] == moves_unseen(factors, parents, {0, 1}, question), (parents, question)
    assert 0.1 < np.mean(verdicts) < 0.8


@pytest.mark.parametrize(
    ("parents", "hidden", "question", "is_identified"),
    [
        pytest.param([[], [0], [0, 1]], {0}, ({2}, (), {1}), False, id="bow"),
        pytest.param([[], [0], [0, 1]], {0}, ({0}, (), {1}), True, id="the hidden cause itself"),
        pytest.param([[], [0], [0, 1]], {0}, ({2}, {0}, {1}), False, id="a finding on it"),
        pytest.param([[], [0], [0, 1]], {0}, ({2}, (), {0}), False, id="setting it"),
        pytest.param([[], [0], [0, 1], [2]], {0}, ({3}, {2}, {1}), True, id="past the bow"),
        pytest.param([[], [0], [1], [0, 2]], {0}, ({3}, (), {1}), True, id="front door"),
        pytest.param([[], [0], [1], [0, 2]], {0}, ({0, 2, 3}, (), {1}), True, id="all of it"),
        pytest.param([[], [0], [1]], {1}, ({2}, (), {0}), True, id="hidden mediator"),
        pytest.param([[], [0], [0, 1], [2]], {0, 2}, ({3}, (), {1}), False, id="confounded one"),
        pytest.param([[], [], [0, 1], [1, 2]], {1}, ({3}, (), {2}), False, id="instrument"),
        pytest.param(
            [[], [], [0, 1], [2], [0, 3], [1, 4]], {0, 1}, ({5}, (), {4}), True, id="napkin"
        ),
    ],
)
def test_known_graphs(parents, hidden, question, is_identified):
    targets, observed, forced = map(set, question)
    error = refusal(marked(parents, hidden=hidden), Question(targets, observed, forced=forced))
    assert (error is None) == is_identified
