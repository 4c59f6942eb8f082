"""Answers whose names are sent once, or never: each must equal the one that spells them out."""

import pickle

import pytest

import beliefd
import beliefd_server
from beliefd.v1 import inference_pb2 as pb
from beliefd_server import examples
from beliefd_server.engine import Engine
from beliefd_server.registry.cache import upkeep
from tests.servers import wait_until

CASE = {"Fever": "high"}


def coin(*states, name="Coin"):
    network = beliefd.Network()
    network.add(name, states, table=[0.25, 0.75])
    return network


@pytest.fixture
def flu(local):
    return local.register("flu", examples.FLU)


def test_names_come_unless_the_caller_has_those_of_this_content(local, flu):
    def ask(kind, **fields):
        return local._link.call_now(kind(model="flu", **fields), None)

    plain, stale = ask(pb.PosteriorRequest), ask(pb.PosteriorRequest, known_digest="other")
    known = ask(pb.PosteriorRequest, known_digest=flu.digest)
    assert [each.variable for each in plain.marginals] == list(flu.variables)
    assert [each.variable for each in stale.domains] == list(flu.variables)
    assert not (plain.packed_probabilities or stale.marginals or known.marginals or known.domains)
    assert known.packed_probabilities == stale.packed_probabilities != b""

    plain, known = ask(pb.MpeRequest), ask(pb.MpeRequest, known_digest=flu.digest)
    assert plain.variables == list(flu.variables)
    assert len(known.explanations[0].packed_states) == 2 * len(plain.explanations[0].states)
    assert not (known.variables or known.domains or known.explanations[0].states)


def test_a_handle_follows_its_model_to_other_names(client, fresh_id):
    model = client.model(fresh_id)
    for name, states in (("Coin", "ab"), ("Coin", "ba"), ("Die", "xy"), ("Coin", "ab")):
        client.register(fresh_id, coin(*states, name=name))
        for _ in range(2):
            assert model.posterior() == {name: {states[0]: 0.25, states[1]: 0.75}}
            assert model.mpe().assignment == {name: states[1]}


def test_a_state_beyond_a_byte_keeps_its_name(client, fresh_id):
    network = beliefd.Network()
    network.add("Wide", [f"s{at}" for at in range(40_000)], table=[0] * 39_999 + [1])
    assert client.register(fresh_id, network).mpe()["Wide"] == "s39999"


@pytest.mark.parametrize("targets", [None, "Flu", [" flu", "Cough", "FLU", "Cough"]])
@pytest.mark.parametrize("timeout", [None, 30])
def test_the_shortcut_gives_what_the_servicer_gives(flu, targets, timeout):
    quick, long = (flu.posterior(targets, CASE, do=do, timeout=timeout) for do in (None, {}))
    assert quick._marginals == () != long._marginals
    for copy in (quick, pickle.loads(pickle.dumps(quick))):
        assert list(copy.items()) == list(long.items())
        assert (repr(copy), copy._columns()) == (repr(long), long._columns())
        assert (copy.standard_error, copy.digest) == (long.standard_error, long.digest)


def test_an_explanation_in_process_outlives_its_evidence_and_its_model(local, flu):
    long, evidence = flu.mpe(CASE, with_probability=True), dict(CASE)
    quick, shown = flu.mpe(evidence), flu.mpe(evidence)
    evidence.clear()
    local.delete("flu")
    assert repr(shown) == repr(long)
    assert pickle.loads(pickle.dumps(quick))._columns() == long._columns()
    with pytest.raises(beliefd.ModelNotFoundError):
        flu.mpe(CASE)


def test_the_shortcut_refuses_a_timeout_that_leaves_no_time(flu):
    for ask in (flu.posterior, flu.mpe):
        with pytest.raises(beliefd.DeadlineExceededError, match="leaves no time"):
            ask(timeout=0)


@pytest.mark.slow
def test_a_local_client_improves_the_order_of_a_model_in_use(monkeypatch):
    budgets = []
    monkeypatch.setattr(upkeep, "is_cached", lambda _: True)
    monkeypatch.setattr(Engine, "improve_order", lambda _, seconds, job: budgets.append(seconds))
    client = beliefd_server.local_client(examples.FLU, order_search_seconds=0.25)
    client.model("flu").posterior()
    wait_until(lambda: 0.25 in budgets)
