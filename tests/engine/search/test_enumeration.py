"""Explanations by every way the engine has of finding them, against the full joint."""

import numpy as np
import pytest

from beliefd.errors import ImpossibleEvidenceError
from beliefd_server.engine import Engine
from beliefd_server.engine.search import and_or, conditioning, soft_arcs
from beliefd_server.engine.search.wcsp import solver
from tests.oracle import full_joint, marginalise, random_evidence, random_network

SEEDS = range(36)


# Each variant's route, and the limits that make so small a network exercise it.
VARIANTS = {
    "circuit": ("circuit", {}),
    "plan": ("plan in logs", {}),
    "plan, chains": ("plan", {}),
    "plan, logarithms": ("plan in logs", {}),
    "and/or": ("and/or", {"_FIRST_TABLE": 1, "_PER_STEP": 0.1}),
    "and/or, forgetful, chains": ("and/or", {"_FIRST_TABLE": 8, "_MOST_MEMOS": 2}),
    "and/or, impatient": ("and/or", {"_FIRST_TABLE": 1, "_PER_STEP": 5000.0}),
    "conditioning, chains": ("conditioning", {"_FIRST_TABLE": 1}),
    "conditioning, logarithms": ("conditioning in logs", {"_FIRST_TABLE": 16}),
}


@pytest.fixture(params=VARIANTS)
def cases(request, routes):
    """Yields an engine, evidence, and their full joint."""
    variant, (expected, limits) = request.param, VARIANTS[request.param]
    if variant == "circuit":
        routes.circuit()
    elif variant.startswith("plan"):
        routes.plan()
    elif variant.startswith("and/or"):
        routes.search(and_or.and_or_attempts)
    else:
        routes.search(conditioning.conditioning_attempts)
    for name, value in limits.items():
        routes.set(and_or if expected == "and/or" else conditioning, name, value)
    if "chains" in variant:
        routes.chains()
    if "logarithms" in variant:
        routes.logarithms()

    def generate():
        for seed in SEEDS:
            rng = np.random.default_rng(seed)
            network = network_for(seed, rng)
            plain = Engine(network)
            for attempt in range(3):
                evidence, do = random_evidence(rng, network, share=0.25), {}
                if attempt == 0:
                    forced = network.variables[rng.integers(len(network.variables))]
                    do = {forced.name: forced.states[-1]}
                yield rng, plain.intervened(do), evidence, full_joint(network, evidence, do)

    yield generate()
    assert routes.ran[expected]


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


@pytest.mark.parametrize(
    ("largest_message", "first_budget"), [(8, 3_000), (1, 3_000), (1, 0.1), (64, 0.1)]
)
def test_soft_arc_consistency(routes, largest_message, first_budget):
    """With messages of one entry little is eliminated, and with a tiny budget it starts anew."""
    routes.search(soft_arcs.soft_arc_attempts)
    routes.set(solver, "_LARGEST_MESSAGE", largest_message)
    routes.set(soft_arcs, "FIRST_NS_PER_AXIS", first_budget)
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        network = network_for(seed, rng)
        engine = Engine(network)
        for top in (1, 1, 4, 200):
            evidence = random_evidence(rng, network, share=0.25)
            if (joint := full_joint(network, evidence)).any():
                check_ranking(engine.explanations(evidence, top=top), joint, top)
            else:
                with pytest.raises(ImpossibleEvidenceError):
                    engine.explanations(evidence, top=top)
    assert routes.ran["soft arcs"] > 4 * len(SEEDS) - (first_budget > 1)
