"""The short cut gives what protobuf's own mapping gives."""

import json

import pytest
from google.protobuf import json_format

from beliefd.errors import InvalidQueryError
from beliefd.v1.inference_pb2 import PosteriorRequest, PosteriorResponse
from beliefd_server.runtime.addresses import Address
from beliefd_server.runtime.errors import StartupError
from beliefd_server.runtime.http.json_mapping import to_json, to_message
from beliefd_server.runtime.settings import Settings

FINDINGS = [
    {"state": "a"},
    {"number": 0},
    {"number": "NaN"},
    {"number": 10**400},
    {"oneOf": {"states": ["a"]}},
    {"one_of": {"states": "ab"}},
    {"likelihoods": {"states": {"a": 1}}},
    {"state": "a", "number": 1},
    {"state": 1},
    {"state": None},
    {"state": "\ud800"},
    {"stat": "a"},
]


@pytest.mark.parametrize(
    "fields",
    [{"evidence": [{"variable": "A", **each}]} for each in FINDINGS]
    + [{"targets": "A"}, {"targets": [["A"]]}, {"samples": "5", "method": "METHOD_AUTO"}, {}],
    ids=lambda fields: ascii(fields)[:60],
)
def test_requests(fields):
    try:
        expected = json_format.ParseDict(fields, PosteriorRequest()).SerializeToString()
    except (json_format.ParseError, OverflowError):
        with pytest.raises(InvalidQueryError):
            to_message(fields, PosteriorRequest)
    else:
        assert to_message(fields, PosteriorRequest).SerializeToString() == expected


@pytest.mark.parametrize("number", [0.0, -1e-300, float("-inf"), float("nan")])
def test_responses(number):
    marginal = {"variable": 'é"<', "states": ["a"], "probabilities": [number]}
    response = PosteriorResponse(model={"version": 1}, marginals=[marginal], exact=False)
    assert json.loads(to_json(response)) == json_format.MessageToDict(response)


def test_beyond_loopback_http_needs_a_guard_too():
    with pytest.raises(StartupError, match="--tokens-file"):
        Settings(http_listen=Address("0.0.0.0", 1))
