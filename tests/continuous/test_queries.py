"""Single queries on mixed networks, against the dense reference and at the numerical traps."""

import math
import re
import time
from statistics import NormalDist

import numpy as np
import pytest
from pytest import approx
from scipy.integrate import quad

import beliefd
from beliefd.display.picture import draw
from tests.continuous.reference import Reference
from tests.continuous.test_models import fever


def check(posterior, expected, known):
    assert posterior.log_evidence == approx(expected.log_evidence, abs=1e-9)
    for name, found in posterior.items():
        if name.startswith("D"):
            assert list(found.values()) == approx(expected.joint([name]), abs=1e-10)
        elif name in known:
            assert (found.mean, found.variance) == (known[name], 0)
        else:
            assert found.mean == approx(expected.mean(name), abs=1e-9)
            assert found.variance == approx(expected.covariance(name, name), rel=1e-8)
            assert found.cdf(0.5) == approx(expected.cdf(name, 0.5), abs=1e-9)
            assert expected.cdf(name, found.quantile(0.9)) == approx(0.9, abs=1e-9)


@pytest.mark.parametrize("seed", range(24))
def test_posteriors_match_the_reference(local, seed):
    reference = Reference(seed, discrete=seed % 4, continuous=6)
    model = local.register("m", reference.network())
    for _ in range(3):
        do = reference.findings(0.1)
        evidence = {name: value for name, value in reference.findings().items() if name not in do}
        if seed % 4 and "D0" not in do and seed % 3 == 0:
            evidence["D0"] = {f"s{at}": 0.5 + at for at in range(reference.sizes["D0"])}
        expected = reference.answer(evidence, do)
        for targets in (None, ["X3"]):
            check(model.posterior(targets, evidence, do=do), expected, evidence | do)


@pytest.mark.parametrize("seed", range(4))
def test_do_and_a_timeout_need_no_messages_on_a_small_network(local, seed, monkeypatch):
    reference = Reference(seed, discrete=0, continuous=6)
    model = local.register("m", reference.network())
    monkeypatch.setattr("beliefd_server.local.client.LocalTransport.call", None)
    evidence = {"X4": 1.0, "X0": -2.0}
    for do in {"X2": 3.0}, {}, {"X1": 0.5, "X5": 1.0}:
        found = model.posterior(None, evidence, do=do, timeout=5)
        check(found, reference.answer(evidence, do), evidence | do)


@pytest.mark.parametrize("seed", range(8))
def test_joints_and_marginal_maps_match_the_reference(local, seed):
    reference = Reference(seed)
    model, evidence = local.register("m", reference.network()), reference.findings() | {"X4": 1.0}
    expected = reference.answer(evidence)
    table = expected.joint(["D2", "D0"])
    assert model.joint(["D2", "D0"], evidence).table == approx(table)
    best = model.marginal_map(["D2", "D0"], evidence)
    assert [int(best[name][1]) for name in ("D2", "D0")] == np.argwhere(table == table.max())[
        0
    ].tolist()
    assert best.probability == approx(table.max())
    assert best.log_joint == approx(np.log(table.max()) + expected.log_evidence)


@pytest.mark.parametrize("seed", range(4))
def test_draws_follow_the_posterior(local, seed):
    reference = Reference(seed)
    model, evidence, do = local.register("m", reference.network()), {"X4": 1.0}, {"X1": -2.0}
    draws, expected = model.sample(40_000, evidence, do=do, seed=1), reference.answer(evidence, do)
    assert np.mean(draws["D0"] == "s0") == approx(expected.joint(["D0"])[0], abs=0.01)
    assert set(draws["X4"]) == {1.0} and set(draws["X1"]) == {-2.0}
    for one, other in [("X0", "X0"), ("X0", "X3"), ("X2", "X3")]:
        scale = math.sqrt(expected.covariance(one, one) * expected.covariance(other, other))
        assert draws[one].mean() == approx(expected.mean(one), abs=0.02 * draws[one].std())
        found = np.cov(draws[one], draws[other])[0, 1]
        assert found == approx(expected.covariance(one, other), abs=0.05 * scale)
    few = model.sample(5, evidence, variables=["X3"], do=do, seed=1)
    assert few["X3"] == approx(draws["X3"][:5], rel=1e-12)
    assert draws.row(0)["X3"] == draws.to_pandas()["X3"][0]


def test_a_reading_far_out_is_answered_exactly(local):
    net = beliefd.Network().add("Cause", ["a", "b"], table=[0.5, 0.5])
    net.add_gaussian("High", ["Cause"], [0, 20], variance=1)
    net.add("Copy", ["a", "b"], ["Cause"], np.eye(2))
    net.add_gaussian("Low", ["Copy"], [0, 20], variance=1)
    # Each reading alone makes the other state e^2000 times less likely.
    found = local.register("m", net).posterior(["Cause"], {"High": 110, "Low": -90.05})
    assert found["Cause"]["a"] == approx(1 / (1 + math.exp(-1)))
    log_a = -(110**2 + 90.05**2) / 2 - math.log(4 * math.pi)
    assert found.log_evidence == approx(log_a + math.log1p(math.exp(-1)), abs=1e-8)


def test_variances_of_any_size_keep_their_digits(local):
    net = beliefd.Network().add_gaussian("Wide", variance=1e14)
    net.add_gaussian("Close", ["Wide"], 0, [1], 1e-14)
    net.add_gaussian("Gap", ["Close", "Wide"], 0, [1, -1], 0)
    model = local.register("m", net)
    assert model.posterior("Gap")["Gap"].variance == approx(1e-14, rel=1e-12, abs=0)
    assert model.posterior("Wide", {"Close": 3})["Wide"].variance == approx(1e-14, rel=1e-12, abs=0)


def test_an_exact_relation_is_kept_or_its_breach_named(local):
    net = beliefd.Network()
    for name in ("A", "B", "Other"):
        net.add_gaussian(name, variance=3)
    net.add_gaussian("Sum", ["A", "B"], 0, [0.1, 0.7], 0)
    net.add_gaussian("Triple", ["A", "B"], 0, [0.3, 2.1], 0)
    model = local.register("m", net)
    once, twice = (model.posterior("A", {"Sum": 0.1, "Triple": each}) for each in (None, 0.3))
    assert (twice["A"].variance, twice.log_evidence) == approx(
        (once["A"].variance, once.log_evidence)
    )
    with pytest.raises(beliefd.ImpossibleEvidenceError) as raised:
        model.posterior("A", {"Sum": 0.1, "Triple": 0.4, "Other": 1})
    assert raised.value.findings == ("Sum", "Triple")


def test_a_point_mass_outweighs_any_density(local):
    net = beliefd.Network().add("Claim", ["no", "yes"], table=[0.7, 0.3])
    net.add("Letter", ["no", "yes"], ["Claim"], np.eye(2))
    model = local.register("m", net.add_gaussian("Paid", ["Claim"], [0, 1], variance=[0, 1]))
    paid = model.posterior("Paid")["Paid"]
    below = 0.3 * NormalDist(1, 1).cdf(0)
    assert (paid.cdf(-1e-12), paid.cdf(0), paid.quantile(0.5)) == approx((below, below + 0.7, 0))
    nothing = model.posterior("Claim", {"Paid": 0})
    assert (nothing["Claim"]["no"], nothing.log_evidence) == approx((1, math.log(0.7)))
    assert model.posterior("Claim", {"Paid": 0.01})["Claim"]["yes"] == 1
    with pytest.raises(beliefd.InvalidQueryError, match=r"'Paid'.*variance 0"):
        model.posterior("Claim", {"Paid": 0, "Letter": "yes"})


def switched(count):
    net = beliefd.Network().add_gaussian("Hub", variance=1)
    for at in range(count):
        net.add(f"D{at}", ["a", "b"], table=[0.5, 0.5])
        net.add_gaussian(f"X{at}", [f"D{at}", "Hub"], [0, 2], [1], 1)
    return net


def test_a_mixture_is_as_small_as_the_query_allows_and_refused_past_the_limit(local):
    model = local.register("m", switched(40))
    assert len(model.posterior()["X7"].components) == 2
    assert len(model.posterior(evidence={"X0": 1, "X1": 2})["X7"].components) == 8
    started = time.process_time()
    with pytest.raises(beliefd.QueryTooLargeError, match=r"10\^12.0 normals.*observe some of 'D0'"):
        model.posterior("Hub", {f"X{at}": 0.0 for at in range(40)}, method="auto")
    assert time.process_time() - started < 1


def test_a_long_chain_matches_the_kalman_filter(local):
    net, mean, variance = beliefd.Network().add_gaussian("X0", variance=1), 0.0, 1.0
    for at in range(1, 300):
        net.add_gaussian(f"X{at}", [f"X{at - 1}"], 0, [0.9], 1)
        net.add_gaussian(f"Y{at}", [f"X{at}"], 0, [1], 2)
        mean, variance = 0.9 * mean, 0.81 * variance + 1
        gain = variance / (variance + 2)
        mean, variance = mean + gain * (math.sin(at) - mean), variance * (1 - gain)
    evidence = {f"Y{at}": math.sin(at) for at in range(1, 300)}
    last = local.register("m", net).posterior(None, evidence)["X299"]
    assert (last.mean, last.variance) == approx((mean, variance))


def test_nan_is_a_blank_and_text_may_spell_a_number(local):
    model = local.register("m", fever())
    assert model.posterior("Flu", {"Temp": math.nan}) == model.posterior("Flu")
    assert model.posterior(None, {" temp": "37.5"}) == model.posterior(None, {"Temp": 37.5})


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda model: model.posterior("Flu", {"Temp": math.inf}), "'Temp' is inf.*finite"),
        (lambda model: model.posterior("Flu", {"Temp": "high"}), "'high' is not a number"),
        (lambda model: model.posterior("Flu", {"Temp": {"a", "b"}}), "takes one number"),
        (lambda model: model.posterior("Flu", {"Temp": 1, "temp": 2}), "named twice"),
        (lambda model: model.posterior("Flu", method="sampling"), "'Age' is continuous.*sample"),
        (lambda model: model.mpe({"Temp": 38}), "'Age' is continuous.*marginal_map"),
        (lambda model: model.marginal_map(["Flu", "Temp"]), "'Temp' is continuous.*posterior"),
        (lambda model: model.joint(["Flu", "Temp"]), "'Temp' is continuous.*posterior"),
        (lambda model: model.decide("Temp", {"wait": {"a": 1}}), "'Temp' is continuous"),
    ],
)
def test_a_query_without_meaning_says_what_to_do(local, ask, message):
    with pytest.raises(beliefd.InvalidQueryError, match=message):
        ask(local.register("m", fever()))


def test_an_mpe_needs_every_reading(local):
    assert local.register("m", fever()).mpe({"Temp": 39, "Age": 30}).assignment == {"Flu": "yes"}


def test_findings_are_explained_for_either_type_of_target(local):
    model, evidence = local.register("m", fever()), {"Temp": 37.4, "Age": 70}
    account, without = model.explain_evidence("Flu", evidence), model.posterior("Flu", {"Age": 70})
    bits = sum(p * math.log2(p / without["Flu"][state]) for state, p in account.posterior.items())
    assert {each.variable: each.bits for each in account.impacts}["Temp"] == approx(bits)
    apart = sum(model.posterior("Flu", dict([each])).log_evidence for each in evidence.items())
    assert account.conflict == approx(apart - account.log_evidence)

    account = model.explain_evidence("Temp", {"Age": 90})
    own, other = account.posterior.pdf, account.impacts[0].without.pdf
    bits = quad(lambda x: own(x) * math.log2(own(x) / other(x)), 33, 45, points=[36.6, 38.9])[0]
    assert account.impacts[0].bits == approx(bits, rel=1e-6)
    assert account.to_pandas()["Temp mean without"][0] == approx(36.78)


def test_a_posterior_converts_and_shows_itself(local):
    posterior = local.register("m", fever()).posterior(["Flu", "Age"])
    frame = posterior.to_pandas()
    assert frame["variable"].tolist() == ["Flu", "Flu", "Age"]
    assert frame.loc[2, ["mean", "variance"]].tolist() == [40, 100]
    assert "40 ± 10" in repr(posterior) and "40 ± 10" in posterior._repr_html_()
    assert posterior["Age"].quantile([0.5, 1]).tolist() == [40, math.inf]


def test_a_picture_shows_the_density_of_what_is_not_observed(local):
    picture = draw(local.register("m", fever()), {"Age": 40})
    (curve,) = re.findall(r'data-density.*?points="([^"]*)"', picture.svg, re.DOTALL)
    heights = -np.array(re.findall(r"[-\d.]+", curve), float)[1::2]
    assert 0.2 < heights.argmax() / len(heights) < 0.25  # 36.6, on an axis from 35.5 to 40.9
    assert "density from 35.49 to 40.87" in picture.svg


def test_a_small_normal_needs_no_messages_to_give_the_same_answer(local):
    model = local.register("m", Reference(1, discrete=0).network())
    for targets, evidence in [(None, None), (["X3", "X1"], {"X1": 0.5, "X4": np.float64(-2)})]:
        direct, sent = (model.posterior(targets, evidence, method=way) for way in ("exact", "auto"))
        assert not direct._marginals and sent._marginals
        assert direct.to_pandas().equals(sent.to_pandas())
        assert direct.log_evidence == sent.log_evidence
