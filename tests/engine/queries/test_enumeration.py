"""Every kind of query and evidence, by every way the engine has, against the full joint."""

import math

import numpy as np
import pytest

from beliefd.errors import ImpossibleEvidenceError
from beliefd_server.data.columns import Column, Likelihoods
from beliefd_server.data.evidence import EvidenceColumns
from beliefd_server.engine import Engine, routing
from beliefd_server.resources.job import Job
from tests.oracle import full_joint, marginalise, random_evidence, random_network

SEEDS = range(40)


@pytest.fixture(params=["circuit", "plan", "plan in logs", "chains"])
def route(request, routes):
    if request.param == "circuit":
        routes.circuit()
    else:
        routes.plan()
    if request.param == "plan in logs":
        routes.logarithms()
    if request.param == "chains":
        routes.chains()
    yield request.param
    assert request.param == "circuit" or not routes.ran["circuit"]


def network_for(seed):
    """Some have few variables with many states, so that every choice of lanes occurs."""
    rng = np.random.default_rng(seed)
    if seed % 4 == 0:
        return rng, random_network(rng, variables=4, most_states=20, kinds=False)
    if seed % 4 == 1:
        return rng, random_network(rng, 14, most_states=2, most_parents=7, zeros=0.1, kinds=False)
    return rng, random_network(rng)


def cases():
    for seed in SEEDS:
        rng, network = network_for(seed)
        plain = Engine(network)
        for attempt in range(5):
            evidence, do = random_evidence(rng, network), {}
            if attempt == 0:
                forced = network.variables[rng.integers(len(network.variables))]
                do = {forced.name: forced.states[-1]}
            yield rng, plain.intervened(do), evidence, full_joint(network, evidence, do), do


def test_marginals(route, routes):
    for rng, made, evidence, joint, _ in cases():
        names = list(made.network.index)
        for targets in (None, rng.permutation(names)[:1].tolist(), names[::-2]):
            if not joint.any():
                with pytest.raises(ImpossibleEvidenceError):
                    made.posterior(targets, evidence)
                continue
            posterior = made.posterior(targets, evidence)
            assert list(posterior) == (targets or names)
            assert posterior.log_evidence == pytest.approx(math.log(joint.sum()), abs=1e-11)
            expected = [marginalise(joint, [at]) / joint.sum() for at in posterior.variables]
            np.testing.assert_allclose(posterior.probabilities, np.hstack(expected), atol=1e-12)
    assert routes.ran["plan" if route == "chains" else route] > 200


def test_joints(route):
    for rng, made, evidence, joint, _ in cases():
        asked = rng.permutation(joint.ndim)[: rng.integers(1, 4)].tolist()
        names = [made.network.variables[index].name for index in asked]
        if not joint.any():
            with pytest.raises(ImpossibleEvidenceError):
                made.joint(names, evidence)
            continue
        answer = made.joint(names, evidence)
        assert answer.log_evidence == pytest.approx(math.log(joint.sum()), abs=1e-11)
        np.testing.assert_allclose(
            answer.table, marginalise(joint, asked) / joint.sum(), atol=1e-12
        )


def test_most_probable_explanations(route, routes):
    for _, made, evidence, joint, _ in cases():
        if not joint.any():
            with pytest.raises(ImpossibleEvidenceError):
                made.mpe(evidence)
            continue
        best = made.mpe(evidence)
        assert best.log_joint == pytest.approx(math.log(joint.max()), abs=1e-11)
        assert joint[tuple(best.states)] == pytest.approx(joint.max(), rel=1e-11)
    assert routes.ran["circuit" if route == "circuit" else "plan in logs"] > 50


def test_conflicts_are_impossible_and_minimal():
    seen = 0
    for _, made, evidence, joint, do in cases():
        if joint.any():
            continue
        with pytest.raises(ImpossibleEvidenceError) as raised:
            made.log_evidence(evidence)
        conflict = {name: evidence[name] for name in raised.value.findings}
        assert not full_joint(made.network, conflict, do).any()
        for spared in conflict:
            assert full_joint(made.network, conflict | {spared: None}, do).any()
        seen += 1
    assert seen > 10


BATCH_ROUTES = {
    "together": routing.rows_together,
    "sliced": routing.rows_sliced,
    "singly": lambda *_: None,
}


@pytest.fixture(params=BATCH_ROUTES)
def batches(request, routes):
    """Yields an engine, its rows, and each row's full joint."""
    routes.chains()
    routes.batch(BATCH_ROUTES[request.param])

    def generate():
        for seed in SEEDS[:16]:
            rng, network = network_for(seed)
            shape = [len(variable.states) for variable in network.variables]
            columns = rng.permutation(len(shape))[: rng.integers(len(shape) + 1)]
            states = np.array([rng.integers(-1, shape[at], 70) for at in columns]).reshape(-1, 70)
            first = network.variables[0]
            do = {first.name: first.states[0]} if seed % 3 == 0 else {}
            prior, joints = full_joint(network, do=do), []
            for row in states.T:
                allowed = [slice(None)] * len(shape)
                for index, state in zip(columns, row, strict=True):
                    allowed[index] = slice(None) if state < 0 else state
                joints.append(np.zeros(shape))
                joints[-1][tuple(allowed)] = prior[tuple(allowed)]
            yield Engine(network).intervened(do), columns, states, joints

    yield generate
    assert set(routes.ran) & set(BATCH_ROUTES) == {request.param} - {"singly"}


def test_posterior_batches(batches):
    for made, columns, states, joints in batches():
        answer = made.posterior_batch(["V2", "V0"], columns, states)
        assert list(answer.errors) == [row for row, joint in enumerate(joints) if not joint.any()]
        for row, joint in enumerate(joints):
            if row in answer.errors:
                assert isinstance(answer.errors[row], ImpossibleEvidenceError)
                assert np.isnan(answer.probabilities[row]).all()
                continue
            expected = np.hstack(
                [marginalise(joint, [made.network.index[n]]) for n in ("V2", "V0")]
            )
            np.testing.assert_allclose(
                answer.probabilities[row], expected / joint.sum(), atol=1e-12
            )
            assert answer.log_evidence[row] == pytest.approx(math.log(joint.sum()), abs=1e-11)


def test_explanation_batches(batches):
    for made, columns, states, joints in batches():
        answer = made.mpe_batch(columns, states)
        assert list(answer.errors) == [row for row, joint in enumerate(joints) if not joint.any()]
        for row in set(range(len(joints))) - set(answer.errors):
            assert answer.log_joint[row] == pytest.approx(math.log(joints[row].max()), abs=1e-11)
            assert joints[row][tuple(answer.states[row])] == pytest.approx(joints[row].max())


@pytest.mark.parametrize("how", BATCH_ROUTES)
def test_batches_take_likelihoods(routes, how):
    routes.batch(BATCH_ROUTES[how])
    for seed in SEEDS[:16]:
        rng, network = network_for(seed)
        cases = [random_evidence(rng, network) for _ in range(12)]
        columns = {
            at: _column(case.get(name) for case in cases) for name, at in network.index.items()
        }
        rows = EvidenceColumns(network, columns, Job()).matrix(0, len(cases))
        given = rows.variables, rows.codes, rows.log_likelihoods
        posteriors, best = (
            Engine(network).posterior_batch(["V0"], *given),
            Engine(network).mpe_batch(*given),
        )
        joints = [full_joint(network, case) for case in cases]
        possible = [row for row, joint in enumerate(joints) if joint.any()]
        assert set(posteriors.errors) == set(best.errors) == set(range(12)) - set(possible)
        for row in possible:
            joint, scale = joints[row], rows.log_scales[row]
            expected = marginalise(joint, [network.index["V0"]]) / joint.sum()
            np.testing.assert_allclose(posteriors.probabilities[row], expected, atol=1e-12)
            assert posteriors.log_evidence[row] + scale == pytest.approx(math.log(joint.sum()))
            assert best.log_joint[row] + scale == pytest.approx(math.log(joint.max()))
    assert set(routes.ran) & set(BATCH_ROUTES) == {how} - {"singly"}


def _column(findings):
    kinds = {set: frozenset, list: frozenset, dict: Likelihoods}
    cells = [kinds.get(type(each), lambda same: same)(each) for each in findings]
    values = [None, *dict.fromkeys(filter(None, cells))]
    return Column("", tuple(values[1:]), np.array(list(map(values.index, cells)), np.uint8))


def test_expected_counts(batches):
    for made, columns, states, joints in batches():
        weights = np.arange(1.0, len(joints) + 1)
        pairs = zip(weights, joints, strict=True)
        total = sum(weight * joint / (joint.sum() or 1) for weight, joint in pairs)
        for index, counts in enumerate(made.expected_counts(columns, states, weights).counts):
            expected = marginalise(total, [*made.network.parents[index], index])
            is_cut = made.static_model().graph.cut[index]
            np.testing.assert_allclose(counts, 0 if is_cut else expected, atol=1e-9)
