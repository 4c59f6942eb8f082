"""What logs and metrics hold."""

import json
import logging
import re
from pathlib import Path

import pytest

from beliefd_server import examples
from beliefd_server.runtime.telemetry import metrics
from beliefd_server.runtime.telemetry.logs import JsonFormatter, TextFormatter
from beliefd_server.runtime.telemetry.timings import CallTimings


def record(name, message, error=None, **fields):
    details = error and (type(error), error, error.__traceback__)
    known = {"name": name, "msg": message, "levelname": "ERROR", "exc_info": details}
    return logging.makeLogRecord(known | fields)


@pytest.mark.parametrize("formatter", [JsonFormatter(), TextFormatter()])
def test_an_exceptions_text_stays_out_even_when_a_library_logs_it(formatter):
    error = KeyError("tested-positive")
    line = formatter.format(
        record("grpc._server", f"Exception calling application: {error}", error)
    )
    assert "KeyError" in line
    assert "tested-positive" not in line


@pytest.mark.parametrize("formatter", [JsonFormatter(), TextFormatter()])
def test_a_field_cannot_forge_a_line(formatter):
    line = formatter.format(record("beliefd_server.x", "event", path="a\nb\x1b[2J"))
    assert line.isprintable()


def test_a_server_logs_json_and_records_its_writes(shared_server):
    with shared_server.client() as client:
        client.register("audited", examples.FLU)
        client.set_label("audited", "prod", 1)
        client.delete("audited")
    events = [json.loads(line) for line in shared_server.log.splitlines()]
    assert all({"time", "level", "event", "pid"} <= event.keys() for event in events)
    writes = [(each["method"], each["code"]) for each in events if each.get("model") == "audited"]
    assert writes == [("UploadModel", "OK"), ("SetLabel", "OK"), ("DeleteModel", "OK")]


def test_models_past_the_limit_share_one_label():
    timings = CallTimings()
    for number in range(metrics.MAX_MODEL_LABELS + 50):
        timings.count("Posterior", f"model-{number}", "OK", 0.1, 0.0, 0.1)
    family, *_ = timings.collect()
    counts = {each.labels["model"]: each.value for each in family.samples if "total" in each.name}
    assert len(counts) == metrics.MAX_MODEL_LABELS + 1
    assert counts[metrics.OTHER_MODELS] == 50


def test_the_manual_lists_exactly_the_metrics(shared_server):
    manual = (Path(__file__).parents[3] / "docs/operations.md").read_text(encoding="utf-8")
    served = re.findall(r"^# TYPE (\w+)", shared_server.http("/metrics")[1], re.MULTILINE)
    assert set(re.findall(r"^\| `(beliefd_\w+)`", manual, re.MULTILINE)) == set(served)
