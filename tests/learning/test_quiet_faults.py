"""Results that once came with a caveat: switched hidden states, and p-values of sparse tables."""

import numpy as np
import pytest
from pytest import approx
from scipy.stats import fisher_exact

import beliefd

NO_YES = ["no", "yes"]
SIGNS = ["A", "B", "C", "D"]


def illness(strength):
    """With a strength near zero, EM from these tables is slow, and a restart overtakes it."""
    net = beliefd.Network().add("Ill", NO_YES, table=[0.7, 0.3])
    table = [[0.5 + strength, 0.5 - strength], [0.5 - strength, 0.5 + strength]]
    for name in SIGNS:
        net.add(name, NO_YES, parents=["Ill"], table=table)
    return net


@pytest.mark.parametrize("is_dynamic", [False, True])
def test_hidden_states_keep_the_templates_meanings(local, is_dynamic):
    rows = local.register("true", illness(0.4)).sample(600, variables=SIGNS, seed=1)
    template = illness(0.0001)
    if is_dynamic:
        template.add_transition("Ill", previous=["Ill"], table=[[0.7, 0.3], [0.7, 0.3]])
    local.register("vague", template)
    for seed in range(6):
        options = {"like": "vague", "seed": seed, "restarts": 5, "max_iterations": 3}
        cases = [dict.fromkeys(SIGNS, state) for state in NO_YES]
        if is_dynamic:
            model = local.learn_sequences("m", rows, **options).model
            well, ill = model.filter("Ill", cases[:1] + cases)["Ill"][1:, 1]
        else:
            model = local.learn_parameters("m", rows, latent={"Ill": 2}, **options).model
            well, ill = model.posterior_batch(["Ill"], cases)["Ill", "yes"]
        assert ill > well


@pytest.mark.slow
def test_a_sparse_table_finds_no_more_false_dependence_than_it_should(local):
    random, p_values = np.random.default_rng(0), []
    for _ in range(5):
        columns = {name: random.choice(list("abcdefgh"), 640) for name in ("X", "Y", "Z")}
        found = local.test_independence(columns, "X", "Y", given=["Z"])
        assert not found.reliable
        p_values.append(found.p_value)
    assert np.mean(p_values) > 0.3
    assert min(p_values) > 0.002


def test_a_tiny_table_gets_fishers_p_value(local):
    found = local.test_independence({"X": list("aabb"), "Y": list("ccdd")}, "X", "Y")
    assert found.p_value == approx(fisher_exact([[2, 0], [0, 2]]).pvalue, abs=0.02)
