"""Two-layer noisy-OR networks cost only what their positive findings do."""

import math
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest

from beliefd_server.engine import Engine
from beliefd_server.engine.model.findings import read_findings
from beliefd_server.engine.routing import plan_for
from beliefd_server.resources.job import Job
from benchmarks.workload import noisy_layers


def quickscore(network, present, absent):
    """P(findings) by inclusion and exclusion (Heckerman), in fractions, so nothing cancels."""
    total = Fraction(0)
    for size in range(len(present) + 1):
        for some in combinations(present, size):
            term, spared = Fraction((-1) ** size), {}
            for name in (*some, *absent):
                finding = network.variables[network.index[name]]
                term *= Fraction(finding.distribution.leak[0])
                for cause, effect in zip(
                    finding.parents, finding.distribution.effects, strict=True
                ):
                    spared[cause] = spared.get(cause, 1) * Fraction(effect[1, 0])
            for cause, chance in spared.items():
                prior = Fraction(
                    network.variables[network.index[cause]].distribution.probabilities[1]
                )
                term *= 1 - prior + prior * chance
            total += term
    return total


@pytest.mark.slow
def test_the_chance_of_findings_is_quickscores():
    network = noisy_layers(150, [60] * 12)
    present, absent = [f"finding{at}" for at in range(5)], [f"finding{at}" for at in range(5, 9)]
    evidence = dict.fromkeys(present, "present") | dict.fromkeys(absent, "absent")
    expected = math.log(quickscore(network, present, absent))
    assert Engine(network).log_evidence(evidence) == pytest.approx(expected, abs=1e-10)


@pytest.mark.slow
@pytest.mark.parametrize("positive", [12, 15])
def test_the_largest_table_has_an_axis_for_each_positive_finding(positive, monkeypatch):
    monkeypatch.setattr("beliefd_server.engine.engine.SEARCH_SECONDS", 0)
    model = Engine(noisy_layers(400, [100] * 40)).static_model()
    evidence = {f"finding{at}": "present" if at < positive else "absent" for at in range(30)}
    observed = read_findings(model, evidence).observed
    plan = plan_for(model, observed, model.names.targets(list(model.network.index)[:400])[1], Job())
    assert plan.largest_table <= 2 ** (positive + 2)


@pytest.mark.slow
def test_a_model_that_is_hopeless_as_a_whole_still_answers_its_parts():
    network = noisy_layers(300, [30] * 1_000)
    engine = Engine(network)
    assert engine.order_size > 1e100
    posterior = engine.posterior(["finding7"], {"finding1": "present", "finding2": "absent"})
    given = quickscore(network, ["finding1"], ["finding2"])
    absent = quickscore(network, ["finding1"], ["finding2", "finding7"]) / given
    np.testing.assert_allclose(
        posterior["finding7"], [float(absent), float(1 - absent)], atol=1e-12
    )
