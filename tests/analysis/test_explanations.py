"""Weights of evidence, and the verdict on a conflict."""

import math
import os
from bisect import bisect_left
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import beliefd
from beliefd_server.analysis import rarity
from beliefd_server.analysis.conflict import AT_ODDS
from beliefd_server.analysis.impact import explain_evidence
from beliefd_server.analysis.rarity import rarity_of
from beliefd_server.engine import Engine
from beliefd_server.examples import FLU
from beliefd_server.formats import read_network
from beliefd_server.resources.job import Job
from tests.analysis.cases import possible_cases
from tests.cli.running import run
from tests.oracle import network_of

NO_YES = ["no", "yes"]


def test_weights_match_enumeration_and_come_strongest_first():
    checked = 0
    for case in possible_cases(25):
        account = explain_evidence(
            case.engine, case.network.variables[0].name, case.evidence, job=Job()
        )
        assert account.state == case.posterior([0]).round(12).argmax()

        def log_odds(evidence, case=case, state=account.state):
            chances = case.posterior([0], evidence)
            rest = np.delete(chances, state).sum()
            return math.log(chances[state] / rest) if rest else math.inf

        for impact in account.impacts:
            name = case.network.variables[impact.variable].name
            full, without = log_odds(case.evidence), log_odds({**case.evidence, name: None})
            assert impact.weight == approx(0 if full == without else full - without, abs=1e-9)
            checked += impact.weight != 0
        sizes = [abs(impact.weight) for impact in account.impacts]
        assert sizes == sorted(sizes, reverse=True)
    assert checked > 5


@pytest.mark.parametrize("strong", [3, 30, 130])
def test_findings_keep_their_weights_however_sure_the_posterior(strong):
    ratios = {"against": 1 / 20, "weak": 2, **{f"strong{at}": 500 for at in range(strong)}}
    signs = {
        name: (["C"], [[0.999, 0.001], [1 - r / 1000, r / 1000]]) for name, r in ratios.items()
    }
    engine = Engine(network_of(C=([], [0.5, 0.5]), **signs))
    account = explain_evidence(engine, "C", dict.fromkeys(signs, "1"), job=Job())
    expected = [math.log(500)] * strong + [-math.log(20), math.log(2)]
    assert account.state == 1
    assert [impact.weight for impact in account.impacts] == approx(expected)


def test_the_rarity_is_the_share_of_cases_that_conflict_as_much():
    for case in possible_cases(6):
        variables = case.network.variables[-3:]
        joint = case.posterior([4, 5, 6], {})
        apart = np.einsum("i,j,k->ijk", joint.sum((1, 2)), joint.sum((0, 2)), joint.sum((0, 1)))
        conflicts = np.log(apart[joint > 0] / joint[joint > 0])
        evidence = {variable.name: variable.states[0] for variable in variables}
        for conflict in conflicts.max(), np.median(conflicts):
            share = joint[joint > 0][conflicts >= conflict - 1e-9].sum()
            slack = 4 * math.sqrt(max(share * (1 - share), 0) / 100) + 0.01
            assert rarity_of(case.engine, evidence, conflict, Job()) == approx(share, abs=slack)


def sensors(local):
    net = beliefd.Network().add("Fire", NO_YES, table=[0.5, 0.5])
    for at in range(8):
        net.add(f"S{at}", NO_YES, parents=["Fire"], table=[[0.998, 0.002], [0.002, 0.998]])
    return local.register("sensors", net)


def test_the_verdict_takes_uncertain_findings(local):
    model, agreeing = sensors(local), {f"S{at}": "yes" for at in range(8)}
    assert model.explain_evidence("Fire", agreeing).at_odds is False
    odd = model.explain_evidence("Fire", agreeing | {"S0": {"no": 0.99, "yes": 0.01}, "S1": "no"})
    assert (odd.at_odds, odd.state) == (True, "yes")
    assert odd.to_pandas().set_index("variable")["weight"]["S1"] == approx(-math.log(499))
    vague = {name: {"no": 0.45, "yes": 0.55} for name in agreeing}
    assert model.explain_evidence("Fire", vague).at_odds is False


def test_the_command_gives_the_verdict():
    words = ["explain", FLU, "Flu", "-e", "Fever=high", "-e", "Aches=yes"]
    assert "the findings are not at odds" in run(*words).out
    odd = ["-e", "Fever=none", "-e", "Aches=no", "-e", "Cough=no", "-e", "Swab=positive"]
    assert "the findings are at odds" in run(*words[:3], *odd).out
    answer = run(*words, "--json").json
    assert (answer["state"], answer["at_odds"]) == ("yes", False)
    assert answer["impacts"][0]["weight"] > 0


def share_at_odds(engine, evidence, conflicts, chances):
    """The verdict turns once as the conflict grows, so bisection finds all the cases it accuses."""

    def is_at_odds(conflict):
        return rarity_of(engine, evidence, conflict, Job()) <= AT_ODDS

    order = np.argsort(conflicts)
    return chances[order[bisect_left(conflicts[order], True, key=is_at_odds) :]].sum()


@pytest.mark.slow
@pytest.mark.parametrize("costly_entries", [0, math.inf])
def test_at_most_five_percent_of_all_cases_are_at_odds(monkeypatch, costly_entries):
    monkeypatch.setattr(rarity, "_COSTLY_ENTRIES", costly_entries)
    shares = []
    for case in possible_cases(12):
        joint = case.posterior(list(range(len(case.network.variables))), {})
        axes = set(range(joint.ndim))
        apart = math.prod(joint.sum(tuple(axes - {axis}), keepdims=True) for axis in axes)
        conflicts = np.log(apart[joint > 0] / joint[joint > 0])
        evidence = {variable.name: variable.states[0] for variable in case.network.variables}
        shares.append(share_at_odds(case.engine, evidence, conflicts, joint[joint > 0]))
    assert 0.035 < max(shares) <= 0.05


@pytest.mark.slow
@pytest.mark.skipif("BELIEFD_CORPUS" not in os.environ, reason="needs BELIEFD_CORPUS")
def test_at_most_five_percent_of_a_real_models_cases_are_at_odds(local):
    path = next(Path(os.environ["BELIEFD_CORPUS"], "networks").glob("hepar2.*"))
    model, count = local.register("hepar2", path), 100_000
    draws = model.sample(count, variables=list(model.variables)[-20:], seed=5)
    conflicts = model.posterior_batch("PBC", draws, conflict=True).conflict
    assert np.mean(conflicts > 0) > 0.1
    engine, chances = Engine(read_network(path)), np.full(count, 1 / count)
    assert 0.03 < share_at_odds(engine, draws.row(0), conflicts, chances) <= 0.05
