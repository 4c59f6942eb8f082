import numpy as np
import pytest

import beliefd
from beliefd_server.learning.parameters.em import Expectation, Stopping, maximise
from beliefd_server.learning.parameters.m_step import MStep
from tests.learning.samples import LAWN, LAWN_EDGES, draw, learned, table
from tests.oracle import conditional_table, full_joint, marginalise, random_network

TWO_CLUSTERS = {name: [0] * 50 + [1] * 50 for name in "ABC"}
STAR = [("H", name) for name in "ABC"]


def test_no_row_is_dropped(local):
    data = {"A": [0, 0, 1, 1, None, None, None, None], "B": [0, 0, 1, 1, 1, 1, 1, 1]}
    fit = local.learn_parameters("m", data, edges=[("A", "B")], pseudo_count=0)
    assert table(fit, "A") == pytest.approx([0.25, 0.75], abs=1e-7)
    assert (fit.rows, fit.blanks, fit.converged) == (8, 4, True)
    assert fit.model.variables["A"] == ("0", "1")


@pytest.mark.parametrize("seed", range(4))
def test_a_hidden_variable_finds_the_clusters(local, seed):
    fit = local.learn_parameters(
        "m", TWO_CLUSTERS, edges=STAR, latent={"H": 2}, pseudo_count=0, seed=seed
    )
    assert fit.log_likelihood == pytest.approx(-69.3147, abs=1e-3)
    assert (fit.hidden, fit.blanks) == (["H"], 0)


def test_a_symmetric_template_does_not_trap_a_hidden_variable(local):
    network = beliefd.Network()
    network.add("H", ["p", "q"], table=[0.5, 0.5])
    for name in "ABC":
        network.add(name, ["0", "1"], parents=["H"], table=np.full((2, 2), 0.5))
    like = local.register("flat", network)
    fit = local.learn_parameters("m", TWO_CLUSTERS, like=like, latent={"H": 2}, pseudo_count=0)
    assert fit.log_likelihood == pytest.approx(-69.3147, abs=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_a_hidden_variable_keeps_the_meaning_that_its_template_gave_it(local, seed):
    network = beliefd.Network()
    network.add("H", ["ill", "well"], table=[0.5, 0.5])
    for name in "ABC":
        network.add(name, ["0", "1"], parents=["H"], table=[[0.3, 0.7], [0.7, 0.3]])
    like = local.register("guess", network)
    fit = local.learn_parameters("m", TWO_CLUSTERS, like=like, latent={"H": 2}, seed=seed)
    assert fit.model.posterior("H", {"A": 1})["H"]["ill"] > 0.9


def test_a_seed_decides_the_result(local):
    data = draw(LAWN, 200)
    options = {"edges": [("H", name) for name in data], "latent": {"H": 3}, "restarts": 1}
    fits = [local.learn_parameters("m", data, seed=seed, **options) for seed in (1, 1, 2)]
    assert [fit.version for fit in fits] == [1, 1, 2]


@pytest.mark.parametrize("seed", range(8))
def test_the_result_is_a_fixed_point_of_brute_force_em_and_the_objective_never_falls(local, seed):
    rng = np.random.default_rng(seed)
    source = random_network(rng, variables=6, most_states=3, kinds=False)
    data, whole = draw(source, 40, seed, blanks=0.3), draw(source, 40, seed)
    data |= {name: whole[name] for name in list(data)[: seed % 5]}
    fit = local.learn_parameters(
        "m",
        data,
        edges=[(parent, each.name) for each in source.variables for parent in each.parents],
        states={each.name: each.states for each in source.variables},
        pseudo_count=0.5,
        tolerance=1e-14,
        restarts=seed % 2,
    )
    network = learned(fit)
    rows = [dict(zip(data, row, strict=True)) for row in zip(*data.values(), strict=True)]
    joints = [full_joint(network, row) for row in rows]
    assert fit.log_likelihood == pytest.approx(sum(np.log(joint.sum()) for joint in joints))
    expected = sum(joint / joint.sum() for joint in joints)
    for at, parents in enumerate(network.parents):
        counts = marginalise(expected, [*parents, at]) + 0.5
        stepped = counts / counts.sum(axis=-1, keepdims=True)
        assert conditional_table(network, at) == pytest.approx(stepped, abs=1e-5)
    assert len(fit.history) > 2
    assert fit.history == sorted(fit.history)


def test_rows_in_many_chunks_give_the_same_fit(local, monkeypatch):
    data = draw(LAWN, 300, blanks=0.3)
    whole = local.learn_parameters("m", data, edges=LAWN_EDGES)
    monkeypatch.setattr("beliefd_server.learning.dataset.merging._CELLS_PER_CHUNK", 100)
    chunked = local.learn_parameters("m", data, edges=LAWN_EDGES)
    assert table(chunked, "Wet") == pytest.approx(table(whole, "Wet"), abs=1e-6)


def test_rows_too_wide_for_one_number_are_not_confused(local):
    data = {f"X{at}": [0, 0, 0, None] for at in range(80)} | {"X0": [0, 1, 1, None]}
    states = dict.fromkeys(data, (0, 1, 2))
    fit = local.learn_parameters("m", data, edges=[], states=states, pseudo_count=0)
    assert table(fit, "X0") == pytest.approx([1 / 3, 2 / 3, 0], abs=1e-6)


def test_running_out_of_iterations_is_reported(local):
    data = draw(LAWN, 300, blanks=0.5)
    fit = local.learn_parameters("m", data, edges=LAWN_EDGES, max_iterations=3)
    assert (fit.converged, fit.iterations) == (False, 3)


def test_the_driver_serves_any_source_of_expected_counts():
    def expect(tables):
        """Three rows show the first state, one the second, and six one of the last two."""
        (p,) = tables
        counts = np.array([3, 1, 0]) + 6 * np.array([0, *p[1:]]) / p[1:].sum()
        return Expectation([counts], np.log([p[0], p[1], p[1:].sum()]) @ [3, 1, 6])

    start = [np.ones(3)]
    estimate = maximise(expect, [start], MStep([np.ones(3) / 3], [0.0]), Stopping(1e-12))
    assert estimate.tables[0] == pytest.approx([0.3, 0.7, 0], abs=1e-6)


def test_a_declared_column_that_is_all_blank_is_hidden(local):
    data = {"A": [0, 1, 1], "B": [None] * 3}
    fit = local.learn_parameters("m", data, edges=[], states={"B": ["x", "y"]})
    assert fit.hidden == ["B"]
    assert table(fit, "B") == pytest.approx([0.5, 0.5], abs=1e-3)
    assert fit.log_likelihood == pytest.approx(np.log([0.4, 0.6, 0.6]).sum())
