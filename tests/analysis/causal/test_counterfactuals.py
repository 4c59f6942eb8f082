"""Counterfactuals, against running a structural model on every value of its noise."""

import json

import numpy as np
import pytest
from pytest import approx

import beliefd
from beliefd import ImpossibleEvidenceError, InvalidQueryError, NotIdentifiableError
from beliefd_server.analysis.causal.counterfactual import counterfactual
from beliefd_server.engine import Engine
from beliefd_server.engine.ordering.uncached import NoOrders
from beliefd_server.network import Deterministic, Network, NoisyMax, Table, Variable
from beliefd_server.resources.job import Job
from tests.cli.running import run

FACES = 3
NO_YES = ["no", "yes"]


class Mechanisms:
    """Random functions of the parents and of dice. The tables say less: not which face is which."""

    def __init__(self, random, kinds):
        self.random, self.rules, self.dice, variables = random, [], 0, []
        self.sizes = random.integers(2, 4, len(kinds)).tolist()
        for at, kind in enumerate(kinds):
            parents = random.permutation(at)[:2].tolist()
            distribution, parts = getattr(self, kind)(parents, self.sizes[at])
            self.rules.append((parts, getattr(distribution, "strongest_first", False)))
            states = tuple(map(str, range(self.sizes[at])))
            variables.append(Variable(str(at), states, tuple(map(str, parents)), distribution))
        self.network = Network(variables)

    def part(self, parents, width, faces=FACES):
        outcomes = self.random.integers(width, size=(*(self.sizes[at] for at in parents), faces))
        self.dice += faces > 1
        return parents, outcomes, self.dice - 1

    def table(self, parents, width):
        part = self.part(parents, width)
        return Table(np.eye(width)[part[1]].mean(-2)), [part]

    def function(self, parents, width):
        part = self.part(parents, width, faces=1)
        if self.random.random() < 0.5:
            return Table(np.eye(width)[part[1][..., 0]]), [part]
        return Deterministic(part[1][..., 0]), [part]

    def noisy(self, parents, width):
        """Each cause acts in one of its states."""
        strongest_first = bool(self.random.integers(2))
        parts = [*(self.part([parent], width) for parent in parents), self.part([], width)]
        for _, outcomes, _ in parts[:-1]:
            is_idle = np.arange(len(outcomes)) != self.random.integers(len(outcomes))
            outcomes[is_idle] = (width - 1) * strongest_first
        *effects, leak = (np.eye(width)[outcomes].mean(-2) for _, outcomes, _ in parts)
        return NoisyMax(tuple(effects), leak, strongest_first), parts

    def run(self, do):
        """Each variable's state, for every throw of the dice."""
        throws, states = np.indices([FACES] * self.dice).reshape(self.dice, -1), []
        for at, (parts, strongest_first) in enumerate(self.rules):
            proposals = [
                outcomes[(*(states[each] for each in parents), throws[die] % outcomes.shape[-1])]
                for parents, outcomes, die in parts
            ]
            strongest = np.min(proposals, 0) if strongest_first else np.max(proposals, 0)
            states.append(np.full_like(strongest, do[at]) if at in do else strongest)
        return states

    def case(self):
        """A question, and its true answer."""
        random, count, actual = self.random, len(self.sizes), self.run({})
        do = {at: random.integers(self.sizes[at]) for at in random.integers(count - 1, size=2)}
        throw, weights, evidence = random.integers(len(actual[0])), np.ones(len(actual[0])), {}
        for at in np.flatnonzero(random.random(count) < 0.6):
            likelihoods = np.eye(self.sizes[at])[actual[at][throw]]
            if random.random() < 0.2:
                likelihoods = random.random(self.sizes[at])
            weights *= likelihoods[actual[at]]
            evidence[str(at)] = {str(state): each for state, each in enumerate(likelihoods)}
        imagined = self.run(do)
        truth = [
            np.bincount(*each) for each in zip(imagined, [weights] * count, self.sizes, strict=True)
        ]
        named = {str(at): str(state) for at, state in do.items()}
        return evidence, named, [each / weights.sum() for each in truth], np.log(weights.mean())


def test_with_mechanisms_every_counterfactual_is_answered_exactly():
    random = np.random.default_rng(0)
    for _ in range(40):
        model = Mechanisms(random, ["table", *random.permutation(["noisy", "function"] * 2)])
        engine = Engine(model.network, NoOrders())
        for _ in range(3):
            evidence, do, truth, log_evidence = model.case()
            answer = counterfactual(engine, range(5), evidence, do, Job())
            assert answer.probabilities == approx(np.concatenate(truth), abs=1e-12)
            assert answer.log_evidence == approx(log_evidence, abs=1e-12)


def test_with_tables_an_answer_is_right_whatever_the_mechanisms():
    random, answered = np.random.default_rng(1), []
    for _ in range(150):
        model = Mechanisms(random, ["table"] * 4)
        evidence, do, truth, _ = model.case()
        try:
            answer = counterfactual(Engine(model.network, NoOrders()), [3], evidence, do, Job())
            assert answer.probabilities == approx(truth[3], abs=1e-12)
            answered.append(True)
        except NotIdentifiableError:
            answered.append(False)
    assert 0.3 < np.mean(answered) < 0.9


def patient():
    net = beliefd.Network().add("Drug", NO_YES, table=[0.5, 0.5])
    net.add_noisy_or("Recovered", NO_YES, causes={"Drug": {"yes": 0.6}}, leak=0.25)
    return net.add("Smiles", NO_YES, parents=["Recovered"], table=[[0.9, 0.1], [0.2, 0.8]])


def test_the_probabilities_of_sufficiency_and_necessity(local):
    model = local.register("patient", patient())
    would = model.counterfactual("Recovered", {"Drug": "no", "Recovered": "no"}, do={"Drug": "yes"})
    assert would["Recovered"]["yes"] == approx(0.6)
    assert (would.log_evidence, would.version) == (approx(np.log(0.5 * 0.75)), 1)
    anyway = model.counterfactual(None, {"Drug": "yes", "Recovered": "yes"}, do={"Drug": "no"})
    assert anyway["Recovered"]["yes"] == approx(0.25 / 0.7)
    assert anyway["Smiles"]["yes"] == approx(0.1 + 0.7 * 0.25 / 0.7)
    coin = {"Drug": {"yes": 0.5, "no": 0.5}}
    tossed = model.counterfactual("Recovered", {"Drug": "no", "Recovered": "no"}, do=coin)
    assert tossed["Recovered"]["yes"] == approx(0.3)


def test_what_is_refused_says_why(local):
    model = local.register("patient", patient())
    with pytest.raises(NotIdentifiableError, match="the table of 'Smiles' does not determine"):
        model.counterfactual("Smiles", {"Drug": "no", "Smiles": "no"}, do={"Drug": "yes"})
    with pytest.raises(ImpossibleEvidenceError, match="call counterfactual"):
        model.posterior("Recovered", {"Drug": "no"}, do={"Drug": "yes"})
    with pytest.raises(InvalidQueryError, match="say in do="):
        model.counterfactual("Recovered", {"Drug": "no"}, do={})


def test_a_cause_with_two_strengths_is_determined_only_from_or_to_its_absence(local):
    net = beliefd.Network().add("Dose", ["none", "low", "high"], table=[0.2, 0.3, 0.5])
    net.add_noisy_or("Cured", NO_YES, causes={"Dose": {"low": 0.3, "high": 0.8}})
    model = local.register("doses", net)
    answer = model.counterfactual("Cured", {"Dose": "none", "Cured": "no"}, do={"Dose": "high"})
    assert answer["Cured"]["yes"] == approx(0.8)
    with pytest.raises(NotIdentifiableError, match=r"'Cured'.*'Dose' acts by chance in two"):
        model.counterfactual("Cured", {"Dose": "low", "Cured": "no"}, do={"Dose": "high"})
    with pytest.raises(ImpossibleEvidenceError) as refusal:
        model.counterfactual("Cured", {"Dose": "none", "Cured": "yes"}, do={"Dose": "high"})
    assert set(refusal.value.findings) == {"Dose", "Cured"}


def test_a_noisy_variable_with_many_changed_causes_needs_no_large_table(local):
    net = beliefd.Network().add("Switch", NO_YES, table=[0.5, 0.5])
    for at in range(60):
        net.add_noisy_or(f"C{at}", NO_YES, causes={"Switch": {"yes": 0.1}})
    net.add_noisy_or("Y", NO_YES, causes={f"C{at}": {"yes": 0.1} for at in range(60)}, leak=0.2)
    answer = local.register("wide", net).counterfactual(
        "Y", {"Switch": "yes", "Y": "yes"}, do={"Switch": "no"}
    )
    assert answer["Y"]["yes"] == approx(0.2 / (1 - 0.8 * 0.99**60))


def learned(*variables):
    def variable(name, parents, provenance):
        rows = np.linspace(0.1, 0.8, 2 ** len(parents))
        table = np.stack([1 - rows, rows], -1).ravel().tolist()
        return {"name": name, "states": NO_YES, "parents": parents, "table": table, **provenance}

    return json.dumps({"variables": [variable(*each) for each in variables]})


def test_a_learned_model_answers_only_what_its_data_determines(local, tmp_path):
    def effect_on_the_treated(*variables):
        (path := tmp_path / "model.json").write_text(learned(*variables))
        return local.register("m", path).counterfactual("Y", {"X": "yes"}, do={"X": "no"})

    cause = [("U", [], {"hidden": True}), ("X", ["U"], {})]
    front_door = effect_on_the_treated(*cause, ("M", ["X"], {}), ("Y", ["U", "M"], {}))
    u = 0.1 * 0.8 / (0.1 * 0.8 + 0.9 * 0.1)
    assert front_door["Y"]["yes"] == approx(0.1 + 0.7 / 3 * (2 * u + 0.1))
    with pytest.raises(NotIdentifiableError, match="showed 'U'"):
        effect_on_the_treated(*cause, ("Y", ["U", "X"], {}))
    with pytest.raises(NotIdentifiableError, match="the edge 'X' - 'Y'"):
        effect_on_the_treated(("X", [], {}), ("Y", ["X"], {"undirected": ["X"]}))


def test_the_command(local, tmp_path):
    (path := tmp_path / "patient.json").write_bytes(local.register("p", patient()).export("json"))
    words = ["counterfactual", path, "Recovered", "-e", "Drug=no", "-e", "Recovered=no"]
    answer = run(*words, "--do", "Drug=yes", "--json").json
    assert answer["posterior"]["Recovered"]["yes"] == approx(0.6)
    assert "0.600000" in run(*words, "--do", "Drug=yes").out


@pytest.mark.slow
def test_through_a_server(shared_server):
    with beliefd.Client(shared_server.address) as client:
        model = client.register("counterfactual", patient())
        answer = model.counterfactual("Recovered", {"Recovered": "no"}, do={"Drug": "yes"})
        assert answer["Recovered"]["yes"] == approx(0.6 * 0.75 / (0.75 + 0.3))
        with pytest.raises(NotIdentifiableError):
            model.counterfactual("Smiles", {"Smiles": "no"}, do={"Drug": "yes"})
