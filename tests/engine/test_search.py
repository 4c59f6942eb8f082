"""Explanations by every way the engine has of finding them, against the full joint."""

import math

import numpy as np
import pytest

from beliefd.errors import ImpossibleEvidenceError
from beliefd_server.engine import Engine, engine
from beliefd_server.engine.planning.problem import NOTHING_KEPT, prune_and_slice
from beliefd_server.engine.queries import mpe
from beliefd_server.engine.search import and_or as bounded
from beliefd_server.engine.search import conditioning
from beliefd_server.engine.search import map_query as question
from tests.oracle import full_joint, marginalise, random_evidence, random_network

SEEDS = range(36)


def searching(attempts_of):
    """A stand-in for the engine's choice, which on so small a network is never a search."""

    def search(asked):
        problem = prune_and_slice(
            asked.model.graph, asked.evidence.observed, asked.roles, NOTHING_KEPT, 0
        )
        return next(filter(None, (attempt.run() for attempt in attempts_of(asked, problem))))

    return search


WAYS = {
    "circuit": [],
    "plan": [],
    "chains": [(engine, "LARGEST_NOISY_TABLE", 0)],
    "logarithms": [(question, "SMALLEST_TRUSTED", math.inf)],
    "bounded": [
        (mpe, "search_or_plan", searching(bounded.bounded_attempts)),
        (bounded, "_FIRST_TABLE", 1),
        (bounded, "_PER_STEP", 0.1),
    ],
    "bounded, forgetful": [
        (mpe, "search_or_plan", searching(bounded.bounded_attempts)),
        (bounded, "_FIRST_TABLE", 8),
        (bounded, "_MOST_MEMOS", 2),
        (engine, "LARGEST_NOISY_TABLE", 0),
    ],
    "bounded, impatient": [
        (mpe, "search_or_plan", searching(bounded.bounded_attempts)),
        (bounded, "_FIRST_TABLE", 1),
        (bounded, "_PER_STEP", 5000.0),
    ],
    "conditioning": [
        (mpe, "search_or_plan", searching(conditioning.conditioning_attempts)),
        (conditioning, "_FIRST_TABLE", 1),
        (engine, "LARGEST_NOISY_TABLE", 0),
    ],
    "conditioning, logarithms": [
        (mpe, "search_or_plan", searching(conditioning.conditioning_attempts)),
        (conditioning, "_FIRST_TABLE", 16),
        (question, "SMALLEST_TRUSTED", math.inf),
    ],
}


@pytest.fixture(params=WAYS)
def cases(request, monkeypatch):
    """Yields an engine, evidence, and their full joint."""
    for setting in WAYS[request.param]:
        monkeypatch.setattr(*setting)

    def generate():
        for seed in SEEDS:
            rng = np.random.default_rng(seed)
            network = network_for(seed, rng)
            plain = Engine(network)
            if request.param != "circuit":
                plain.summing.model.listed = plain.maximising.model.listed = None
            for attempt in range(3):
                evidence, do = random_evidence(rng, network, share=0.25), {}
                if attempt == 0:
                    forced = network.variables[rng.integers(len(network.variables))]
                    do = {forced.name: forced.states[-1]}
                yield rng, plain.intervened(do), evidence, full_joint(network, evidence, do)

    return generate()


def network_for(seed, rng):
    if seed % 4 == 0:
        return random_network(rng, variables=5, most_states=8, kinds=False)
    if seed % 4 == 1:
        return random_network(rng, 14, most_states=2, most_parents=4, zeros=0.05, kinds=False)
    return random_network(rng, variables=8)


def check_ranking(found, table, top):
    expected = np.sort(table[table > 0], axis=None)[::-1][:top]
    np.testing.assert_allclose([each.log_joint for each in found], np.log(expected), atol=1e-9)
    np.testing.assert_allclose([table[tuple(each.states)] for each in found], expected, rtol=1e-9)
    assert len({tuple(each.states) for each in found}) == len(found)


def test_the_best_of_all_variables(cases):
    for rng, made, evidence, joint in cases:
        top = int(rng.choice([1, 2, 10, 200]))
        if not joint.any():
            with pytest.raises(ImpossibleEvidenceError):
                made.explanations(evidence, top=top)
            with pytest.raises(ImpossibleEvidenceError):
                made.mpe(evidence)
            continue
        check_ranking(made.explanations(evidence, top=top), joint, top)
        check_ranking([made.mpe(evidence)], joint, 1)


def test_the_best_of_some_variables(cases):
    for rng, made, evidence, joint in cases:
        asked = rng.permutation(joint.ndim)[: rng.integers(joint.ndim + 1)].tolist()
        over = [made.network.variables[index].name for index in asked]
        top = int(rng.choice([1, 3, 50]))
        if not joint.any():
            with pytest.raises(ImpossibleEvidenceError):
                made.explanations(evidence, over, top)
            continue
        found = made.explanations(evidence, over, top)
        assert list(found[0].assignment) == over
        check_ranking(found, np.asarray(marginalise(joint, asked)), top)
