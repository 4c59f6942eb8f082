"""A version means one content, even where a store has given its number twice."""

import pickle

import pytest

import beliefd
from beliefd.v1.reference_pb2 import ModelVersion
from beliefd_server import local_client
from beliefd_server.registry import Registry
from beliefd_server.rpc.codecs import messages
from beliefd_server.rpc.servicers import models


def coin(heads):
    network = beliefd.Network()
    network.add("Coin", ["heads", "tails"], table=[heads, 1 - heads])
    network.add("Call", ["right", "wrong"], table=[0.5, 0.5])
    return network


def test_every_answer_names_its_content(client, fresh_id):
    model = client.register(fresh_id, coin(0.2))
    client.register(fresh_id, coin(0.7))
    digest = client.versions(fresh_id)[0].digest
    answers = [
        model.posterior("Coin"),
        model.joint(["Coin"]),
        model.mpe(),
        model.describe(),
        model.sample(2),
        model.posterior_batch("Coin", [{"Call": "right"}]),
        *client.compare_models([f"{fresh_id}@1"], [{"Coin": "heads", "Call": "right"}]),
    ]
    assert {answer.digest for answer in answers} == {digest} == {model.digest}
    assert client.model(f"{fresh_id}@{digest}").posterior("Coin")["Coin"]["heads"] == 0.2
    with pytest.raises(beliefd.ModelNotFoundError, match="digest"):
        client.model(f"{fresh_id}@{'0' * 64}").posterior("Coin")


def test_a_pinned_handle_refuses_other_content_under_its_number():
    client, rebuilt = local_client(), local_client()
    rebuilt.register("m", coin(0.7))
    handles = [client.register("m", coin(0.2)), client.model("m").pinned()]
    handles += [by_call := client.model("m@1"), by_stream := client.model("m@1")]
    by_call.posterior("Coin")
    by_stream.posterior_batch("Coin", [{"Call": "right"}])

    client._link.transports[0] = rebuilt._link.transports[0]
    for model in handles:
        assert model.reference == "m@1"
        for ask in (
            model.mpe,
            model.export,
            lambda model=model: model.posterior_batch("Coin", [{"Call": "right"}]),
            lambda model=model: client.compare_models([model], [{"Coin": "heads"}]),
        ):
            with pytest.raises(beliefd.ModelNotFoundError, match="given the number again"):
                ask()
    assert client.model("m@1").posterior("Coin")["Coin"]["heads"] == 0.7


def test_a_server_whose_answers_name_no_digest_is_sent_none(monkeypatch):
    client, references = local_client(), []
    find = Registry.find
    monkeypatch.setattr(Registry, "find", lambda *args: references.append(args[1]) or find(*args))
    monkeypatch.setattr(models, "ModelVersion", lambda **_: None)
    monkeypatch.setattr(messages, "version_of", lambda _: ModelVersion(id="m", version=1))
    for model in client.register("m", coin(0.2)), client.model("m").pinned(), client.model("m@1"):
        assert (model.reference, model.version) == ("m@1", 1)
        assert model.mpe()["Coin"] == "tails"
    assert set(references) == {"m", "m@1"}


def test_a_pickled_handle_keeps_its_digest(shared_server, fresh_id):
    with shared_server.client() as client:
        client.register(fresh_id, coin(0.2))
        copy = pickle.loads(pickle.dumps(client.model(f"{fresh_id}@1:{'0' * 64}")))
    with pytest.raises(beliefd.ModelNotFoundError, match="has the digest"):
        copy.posterior("Coin")
