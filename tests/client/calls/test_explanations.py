"""The best explanation so far, and P(evidence) as an extra that never delays one."""

import pickle
from math import exp

import pytest
from pytest import approx

import beliefd
from beliefd.transport.link import Link
from beliefd_server.formats.files import write_network
from benchmarks.workload import grid
from tests.client.networks import flu

EVIDENCE = {"x11_11": "s0", "x5_5": {"s0": 0.2, "s1": 0.6}}


def register_grid(client, name, side, seed=0):
    return client.register(name, write_network(grid(side, seed=seed), "json"))


@pytest.fixture
def fetches(monkeypatch):
    made, call_now = [], Link.call_now
    monkeypatch.setattr(Link, "call_now", lambda *given: made.append(1) or call_now(*given))
    return made


def test_a_small_model_gives_the_probability_at_once(local, fetches):
    best = local.register("flu", flu()).mpe({"Cough": "yes"}, method="auto")
    assert (best.proved, best.log_upper_bound) == (True, best.log_joint)
    assert best.probability == approx(0.18 / 0.27)
    assert not fetches


@pytest.mark.slow
def test_a_large_model_gives_it_on_first_use_from_the_same_version(client, fresh_id, fetches):
    model = register_grid(client, fresh_id, 12)
    do = {"x0_3": "s1"}
    expected = model.posterior("x0_0", EVIDENCE, do=do).log_evidence
    best = client.model(fresh_id).mpe(EVIDENCE, top=2, do=do)
    register_grid(client, fresh_id, 12, seed=1)
    assert "probability" not in repr(best)
    assert not fetches
    for each in best.runners_up[0], best:
        assert each.probability == approx(exp(each.log_joint - expected))
    assert best.log_evidence == approx(expected)
    assert len(fetches) == 1


@pytest.mark.slow
def test_it_can_come_with_the_answer_and_survives_pickling(local, fetches):
    model = register_grid(local, "grid", 12)
    eager = model.mpe(EVIDENCE, with_probability=True)
    assert eager.probability > 0
    assert not fetches
    assert pickle.loads(pickle.dumps(model.mpe(EVIDENCE))).probability == approx(eager.probability)


@pytest.mark.slow
def test_auto_gives_the_best_so_far_and_says_so(local):
    model = register_grid(local, "grid", 40)
    model.mpe(dict.fromkeys(list(model.variables)[30:], "s0"), top=2)  # loads the kernels
    best = model.mpe({"x39_39": "s0"}, method="auto", timeout=3)
    assert not best.proved
    assert best.log_joint < best.log_upper_bound < 0
    assert best.log_joint == approx(model.posterior("x0_0", best.assignment).log_evidence)
    assert (best.log_evidence, best.probability) == (None, None)
    assert "not proved" in repr(best)
    assert "not proved" in best._repr_html_()
    assert best.to_pandas()["proved"].tolist() == [False]


def test_an_explanation_is_never_sampled(local):
    with pytest.raises(beliefd.InvalidQueryError, match="'exact' or 'auto'"):
        local.register("flu", flu()).mpe(method="sampling")
