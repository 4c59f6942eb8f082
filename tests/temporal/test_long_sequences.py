"""Length and smallness change nothing: no underflow, no drift, no growing memory."""

import math
import tracemalloc
from functools import partial

import numpy as np
import pytest
from pytest import approx

import beliefd
import beliefd_server
from beliefd import DeadlineExceededError, ImpossibleEvidenceError, QueryTooLargeError, StateColumn
from beliefd.v1 import sequences_pb2
from beliefd_server.engine.sequence.choosing import choose_states
from beliefd_server.engine.sequence.loops import carry_backward, carry_forward
from beliefd_server.resources.job import Job
from beliefd_server.rpc import Call
from beliefd_server.warming import warm_up
from tests.oracle import random_rows
from tests.temporal.models import hidden_markov, weather


def umbrellas(count):
    return {"Umbrella": StateColumn(["yes"], np.ones(count, np.uint8))}


def test_an_umbrella_every_day(local):
    found = local.register("weather", weather()).filter(["Rain"], umbrellas(5_000))
    assert found["Rain", "yes"][[0, 1, -1]] == approx([0.818182, 0.883357, 0.896746], abs=1e-6)
    assert found.log_evidence == approx(-2069.5605, abs=1e-4)


def test_a_million_steps_neither_underflow_nor_drift(local):
    model, count = local.register("weather", weather()), 1_000_000
    short = model.smooth(["Rain"], umbrellas(200))
    growth = max(np.linalg.eigvals(np.array([[0.7, 0.3], [0.3, 0.7]]) * [0.9, 0.2]))
    log_evidence = approx(short.log_evidence + (count - 200) * math.log(growth), rel=1e-13)

    filtered = model.filter(["Rain"], umbrellas(count))
    assert filtered.log_evidence == log_evidence
    assert abs(filtered["Rain"][100:] - short["Rain"][-1]).max() < 1e-14
    smoothed = model.smooth(["Rain"], umbrellas(count))
    assert smoothed.log_evidence == log_evidence
    assert abs(smoothed["Rain"][100:-100] - short["Rain"][100]).max() < 1e-14
    path = model.most_likely_path(umbrellas(count))
    assert path.log_evidence == log_evidence
    assert path.log_joint == approx(math.log(0.45) + (count - 1) * math.log(0.63), rel=1e-13)
    assert (path["Rain"] == "yes").all()


@pytest.fixture
def two_coins(local):
    """One of them is tossed for ever. Only the second can land on its edge, "2"."""
    return local.register(
        "coins", hidden_markov([0.5, 0.5], np.eye(2), [[0.9, 0.1, 0], [0.001, 0.499, 0.5]])
    )


HEADS, EDGE = [{"O": 0}] * 2_000, [{"O": 2}]
LOG_SECOND_COIN = math.log(0.5) + 2_000 * math.log(0.001) + math.log(0.5)


def test_a_state_that_underflows_can_be_the_only_one_left(two_coins):
    filtered = two_coins.filter(["X"], HEADS + EDGE)
    assert filtered["X"][-2:].tolist() == [[1, 0], [0, 1]]
    assert filtered.log_evidence == approx(LOG_SECOND_COIN, rel=1e-12)
    for steps in HEADS + EDGE, EDGE + HEADS:
        smoothed, path = two_coins.smooth(["X"], steps), two_coins.most_likely_path(steps)
        assert (smoothed["X", 1] == 1).all()
        assert (path["X"] == "1").all()
        assert (two_coins.sample_sequences(1, steps)[0]["X"] == "1").all()
        assert [smoothed.log_evidence, path.log_joint] == approx([LOG_SECOND_COIN] * 2, rel=1e-12)


def test_it_also_survives_a_resume_token(two_coins):
    resumed = two_coins.filter(["X"], EDGE, resume=two_coins.filter(["X"], HEADS).resume)
    assert resumed["X"].tolist() == [[0, 1]]
    assert resumed.log_evidence == approx(LOG_SECOND_COIN, rel=1e-12)


def test_opposite_runs_of_evidence_cancel(local):
    model = local.register("m", hidden_markov([0.5, 0.5], np.eye(2), [[0.9, 0.1], [0.1, 0.9]]))
    steps = {"O": [0] * 3_000 + [1] * 3_000}
    assert model.filter(["X"], steps)["X"][-1] == approx([0.5, 0.5], abs=1e-8)
    assert abs(model.smooth(["X"], steps)["X"] - 0.5).max() < 1e-8


def test_futures_that_do_not_fit_in_memory_are_computed_again(local):
    rng = np.random.default_rng(0)
    network = hidden_markov(*(random_rows(rng, shape, 0) for shape in [(40,), (40, 40), (40, 5)]))
    steps = {"O": rng.integers(5, size=9_001)}
    with beliefd_server.local_client(query_memory=2**20) as small:
        tight, roomy = small.register("m", network), local.register("m", network)
        expected = roomy.smooth(["X"], steps)["X"]
        np.testing.assert_allclose(tight.smooth(["X"], steps)["X"], expected, rtol=1e-12)
        found, expected = tight.most_likely_path(steps), roomy.most_likely_path(steps)
    assert found["X"] == expected["X"]
    assert found.log_joint == approx(expected.log_joint, rel=1e-13)


def test_a_large_vocabulary_with_gaps(local):
    rng = np.random.default_rng(0)
    tables = [random_rows(rng, shape, 0) for shape in [(8,), (8, 8), (8, 5_000)]]
    words = [None if rng.random() < 0.02 else int(rng.integers(5_000)) for _ in range(2_000)]
    predicted, expected = tables[0], []
    for word in words:
        belief = predicted * (1 if word is None else tables[2][:, word])
        expected.append(belief / belief.sum())
        predicted = expected[-1] @ tables[1]
    found = local.register("tagger", hidden_markov(*tables)).filter(["X"], {"O": words})
    assert abs(found["X"] - expected).max() < 1e-14


def test_the_server_filters_in_constant_memory(local):
    local.register("weather", weather())
    handler = local._link.transports[0]._methods["/beliefd.v1.SequenceService/Filter"].handler
    column = {"name": "Umbrella", "texts": ["yes"], "codes": b"\1" * 10_000}
    request = sequences_pb2.FilterRequest(
        model="weather", rows={"columns": {"count": 10_000, "columns": [column]}}
    )

    def peak_bytes(pieces):
        tracemalloc.start()
        steps = sum(each.progress.rows for each in handler([request] * pieces, Call(Job())))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert steps == pieces * 10_000
        return peak

    few = peak_bytes(4)
    assert peak_bytes(60) < 1.5 * few


def chains(count):
    network = beliefd.Network()
    for name in map("C{}".format, range(count)):
        network.add(name, ["a", "b"], table=[0.5, 0.5])
        network.add_transition(name, [name], [[0.9, 0.1], [0.2, 0.8]])
    return network


def test_a_belief_too_large_is_refused_but_observed_variables_take_no_room(local):
    model = local.register("chains", chains(80))
    with pytest.raises(QueryTooLargeError, match=r"80 hidden variables with about 10\^24\.1"):
        model.filter(["C0"], [{}])
    assert len(model.sample_sequences(1, 10)[0]["C79"]) == 10
    seen = {f"C{at}": ["a", "b"] for at in range(1, 80)}
    first = model.filter(["C0"], seen)
    second = model.filter(["C0"], seen, resume=first.resume)
    assert second["C0", "a"] == approx([0.585, 0.6095])
    assert second.log_evidence == approx(79 * math.log(0.5 * 0.1 * 0.2 * 0.1))


def test_a_token_larger_than_a_message_crosses_the_wire(shared_server):
    with shared_server.client() as client:
        model = client.register("temporal-wide", chains(19))
        first = model.filter(["C3"], [{"C3": {"a": 1, "b": 0}}])
        assert len(first.resume) > 4 * 2**20
        assert model.filter(["C3"], [{}], resume=first.resume)["C3"][0] == approx([0.9, 0.1])


def test_a_call_that_ends_early_gives_its_memory_back(local):
    states = 300
    uniform = np.full((states, states), 1 / states)
    model = local.register("m", hidden_markov(uniform[0], uniform, [[1, 0]] * states))
    for ask in partial(model.smooth, "X"), model.most_likely_path:
        with pytest.raises(DeadlineExceededError):
            ask({"O": np.zeros(2_000_000, int)}, timeout=0.1)
        with pytest.raises(ImpossibleEvidenceError):
            ask({"O": [1, 0]})
        assert local._link.transports[0]._pipeline.admission.budget.leased == 0


def test_warming_up_compiles_every_loop_in_its_only_form(two_coins):
    warm_up("sequences")
    two_coins.sample_sequences(2, 3)
    two_coins.smooth(None, [{"O": {"0", "1"}}, {}])
    assert [len(loop.overloads) for loop in (carry_forward, carry_backward, choose_states)] == [
        1
    ] * 3
