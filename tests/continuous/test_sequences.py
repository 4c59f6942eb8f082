"""Gaussian readings of hidden states, against the same model unrolled into a static one."""

import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import beliefd
from tests.continuous.test_learning import gaussians

STATES = ["a", "b", "c"]


class Machine:
    """A hidden chain S. X reads S, and with `is_rich`, Y reads X and a passing mode M."""

    def __init__(self, seed, is_rich):
        self.random = random = np.random.default_rng(seed)
        self.is_rich, self.means = is_rich, np.array([0.0, 3.0, 6.0]) + random.normal(0, 0.3, 3)
        self.start, self.moves = random.dirichlet([2] * 3), random.dirichlet([2] * 3, 3)

    def _add_readings(self, net, step=""):
        net.add_gaussian(f"X{step}", [f"S{step}"], self.means, variance=[1, 0.5, 2])
        if self.is_rich:
            net.add(f"M{step}", ["off", "on"], table=[0.7, 0.3])
            net.add_gaussian(f"Y{step}", [f"M{step}", f"X{step}"], [0, 4], [[1], [0.5]], [1, 0.3])
        return net

    def dynamic(self):
        net = beliefd.Network().add("S", STATES, table=self.start)
        return self._add_readings(net.add_transition("S", ["S"], self.moves))

    def unrolled(self, steps):
        net = self._add_readings(beliefd.Network().add("S0", STATES, table=self.start), 0)
        for step in range(1, steps):
            self._add_readings(net.add(f"S{step}", STATES, [f"S{step - 1}"], self.moves), step)
        return net

    def readings(self, steps):
        names = ["X", "Y"] if self.is_rich else ["X"]
        frame = pd.DataFrame(self.random.normal(3, 3, (steps, len(names))), columns=names)
        frame = frame.mask(self.random.random(frame.shape) < 0.3)
        return frame.assign(S=[None] * (steps - 2) + ["b", None])


def findings(frame):
    rows = enumerate(frame.to_dict("records"))
    return {f"{name}{step}": value for step, row in rows for name, value in row.items()}


@pytest.mark.parametrize("is_rich", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_sequences_match_the_unrolled_network(local, seed, is_rich):
    machine = Machine(seed, is_rich)
    model, static = local.register("m", machine.dynamic()), local.register("s", machine.unrolled(6))
    frame = machine.readings(6)
    filtered, smoothed = model.filter(None, frame), model.smooth(None, frame)
    for step in range(6):
        for found, seen in ((filtered, frame[: step + 1]), (smoothed, frame)):
            expected = static.posterior(None, findings(seen))
            assert found["S"][step] == approx(list(expected[f"S{step}"].values()))
            for name in frame.columns[:-1]:
                own = expected[f"{name}{step}"]
                moments = found[name].mean[step], found[name].variance[step]
                assert moments == approx((own.mean, own.variance))
    assert [filtered.log_evidence, smoothed.log_evidence] == approx([expected.log_evidence] * 2)
    path = model.most_likely_path(frame, over="S")
    best = static.marginal_map([f"S{step}" for step in range(6)], findings(frame))
    assert (list(path["S"]), path.log_joint) == (
        list(best.assignment.values()),
        approx(best.log_joint),
    )
    assert list(model.most_likely_path(frame)) == ["S", "M"][: 1 + is_rich]


def test_interleaved_sequences_resume_each_from_its_own_belief(local):
    machine = Machine(0, is_rich=True)
    model, frame = local.register("m", machine.dynamic()), machine.readings(90)
    frame["unit"] = np.arange(90) % 3
    first = model.filter("S", frame[:40], by="unit")
    rest = model.filter("S", frame[40:], by="unit", resume=first.resume)
    smoothed = model.smooth(["S", "X"], frame, by="unit")
    own = frame[1::3].drop(columns="unit")
    assert np.vstack([first["S"], rest["S"]])[1::3] == approx(model.filter("S", own)["S"])
    assert smoothed["X"].mean[1::3] == approx(model.smooth("X", own)["X"].mean)


def test_a_state_ruled_out_by_far_readings_can_return(local):
    net = beliefd.Network().add("S", ["a", "b"], table=[0.5, 0.5])
    net.add_transition("S", ["S"], np.eye(2)).add_gaussian("X", ["S"], [0, 20], variance=1)
    beliefs = local.register("m", net).filter("S", {"X": [110, -90.05]})
    assert beliefs["S", "a"] == approx([0, 1 / (1 + np.exp(-1))])


def test_drawn_sequences_follow_the_posterior(local):
    machine = Machine(1, is_rich=True)
    model, frame = local.register("m", machine.dynamic()), machine.readings(4)
    drawn = model.sample_sequences(8_000, frame, seed=1).to_pandas()
    expected = model.smooth(None, frame)
    for name in "XY":
        by_step = drawn.groupby("step")[name]
        assert by_step.mean().to_numpy() == approx(expected[name].mean, abs=0.1)
        assert by_step.var().to_numpy() == approx(expected[name].variance, rel=0.08, abs=1e-12)


@pytest.mark.slow
@pytest.mark.parametrize("is_rich", [False, True])
def test_baum_welch_finds_the_readings(local, is_rich):
    machine = Machine(2, is_rich)
    machine.moves = 0.85 * np.eye(3) + 0.05
    truth = local.register("truth", machine.dynamic())
    frame = truth.sample_sequences(20, 150, seed=1).to_pandas().filter(["X", "Y", "sequence"])
    frame.loc[::9, "X"] = np.nan
    machine.means[:] = 0  # a template that tells no states apart
    like = json.loads(local.register("like", machine.dynamic()).export("json"))
    like["variables"][1]["gaussian"]["variance"] = [1, 1, 1]
    local.register("like", json.dumps(like).encode())
    fit = local.learn_sequences("m", frame, like="like", by="sequence", restarts=1)

    def log_likelihood(model):
        return model.smooth("S", frame, by="sequence").log_evidence

    assert fit.log_likelihood == approx(log_likelihood(fit.model))
    assert fit.log_likelihood > log_likelihood(truth) - 3 and fit.blanks == 334
    means = [sorted(gaussians(each)["X"]["intercept"]) for each in (fit.model, truth)]
    assert means[0] == approx(means[1], abs=0.2)


def test_mistakes_name_the_step_or_the_variable(local):
    model = local.register("m", Machine(0, is_rich=False).dynamic())
    with pytest.raises(beliefd.InvalidQueryError, match=r"step 1: .*'X'.*finite"):
        model.filter("S", {"X": [1.0, np.inf]})
    with pytest.raises(beliefd.InvalidQueryError, match=r"'X' is continuous.*smooth"):
        model.most_likely_path({"X": [1.0]}, over=["S", "X"])
    with pytest.raises(beliefd.InvalidQueryError, match="call filter"):
        model.posterior("S")


def test_do_sets_a_number_at_every_step(local):
    model = local.register("m", Machine(0, is_rich=True).dynamic())
    beliefs = model.filter(["Y", "X"], {"M": ["off", "on"]}, do={"X": 10})
    assert (beliefs["Y"].mean.tolist(), beliefs["X"].mean.tolist()) == ([10, 9], [10, 10])
