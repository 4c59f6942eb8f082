"""A version means one content, even where a store has given its number twice."""

import pickle

import pytest

import beliefd
from beliefd_server import local_client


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


def test_a_pickled_handle_keeps_its_digest(shared_server, fresh_id):
    with shared_server.client() as client:
        client.register(fresh_id, coin(0.2))
        copy = pickle.loads(pickle.dumps(client.model(f"{fresh_id}@1:{'0' * 64}")))
    with pytest.raises(beliefd.ModelNotFoundError, match="has the digest"):
        copy.posterior("Coin")
