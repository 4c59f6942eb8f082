"""Drift and traffic by version."""

from math import log

import pytest

import beliefd
from beliefd_server.runtime.telemetry import metrics, traffic
from tests.servers import Server

DRIFT = "beliefd_log_evidence_per_finding"


def coins(heads):
    network = beliefd.Network()
    for name in "ABC":
        network.add(name, ["heads", "tails"], table=[heads, 1 - heads])
    return network


def test_a_server_counts_versions_and_the_chance_of_each_finding(shared_server):
    client = shared_server.client()
    old, new = client.register("drifting", coins(0.5)), client.register("drifting", coins(0.01))
    old.posterior("C", {"A": "heads", "B": "tails"})
    old.mpe({"A": "heads"})
    old.posterior("C")
    old.posterior("C", {"A": "heads"}, do={"B": "heads"})
    new.posterior_batch("C", [{"A": "heads", "B": None}, {"A": "heads", "B": "heads"}, {"A": "?!"}])

    def metric(name, **labels):
        return shared_server.metric(name, model="drifting", **labels)

    assert [metric("beliefd_version_requests_total", version=each) for each in "12"] == [4, 1]
    assert [metric(f"{DRIFT}_bucket", le=each) for each in ("-6.0", "-4.0", "-0.5")] == [0, 2, 4]
    assert metric(f"{DRIFT}_sum") == pytest.approx(2 * log(0.5) + 2 * log(0.01))

    new.posterior_batch("C", {"A": ["tails"] * 5_000})
    assert metric(f"{DRIFT}_count") == pytest.approx(5_004)


def test_labels_are_bounded(monkeypatch):
    monkeypatch.setattr(metrics, "_labelled_models", {""})
    counts = traffic.TrafficMetrics()
    for number in range(300):
        counts.called(f"caller-{number}", "OK")
        counts.reached("busy", 1)
        counts.reached("busy", number + 2)
        counts.case(f"model-{number}", -1.0, {"A": "a"})
    callers, versions, drift = counts.collect()
    assert len(callers.samples) == traffic.MAX_CALLER_LABELS + 1
    assert sum(sample.value for sample in callers.samples) == 300
    assert {int(each.labels["version"]) for each in versions.samples} == {1, *range(295, 302)}
    assert len({each.labels["model"] for each in drift.samples}) == metrics.MAX_MODEL_LABELS + 1


def test_labelled_versions_are_in_memory_once_a_server_is_ready():
    with Server() as server:
        server.client().register("plain", coins(0.2))
        server.client().register("live", coins(0.3), label="prod")
        server.stop()
        server.start()
        assert server.metric("beliefd_models_loaded") == 1
        server.client().model("live@prod").posterior("A")
        assert server.metric("beliefd_model_loads_total") == 1
