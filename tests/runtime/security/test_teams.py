"""A token with a list of models: to its holder, the others do not exist."""

import json
from fnmatch import fnmatchcase
from random import Random

import pytest

import beliefd
from beliefd_server import examples, rpc
from beliefd_server.pipeline import Pipeline
from beliefd_server.registry import Registry, Scope, open_store
from beliefd_server.resources.admission import Admission
from beliefd_server.resources.job import MemoryBudget
from beliefd_server.runtime.security.token_lines import read_tokens
from tests.registry.helpers import coin
from tests.servers import Server

TEAM = rpc.Caller(rpc.Role.ADMIN, "billing", Scope(["fraud-*", "alarm"]))
HIDDEN = "fraud_secret"


def text_fields(descriptor, path=()):
    """The path to every field that could name a model, short of those in lists of messages."""
    for field in descriptor.fields:
        if field.type == field.TYPE_STRING:
            yield (*path, field.name)
        elif field.message_type and not field.is_repeated and len(path) < 2:
            yield from text_fields(field.message_type, (*path, field.name))


def naming(request_type, path, name):
    """A request that has the name in this field, and the team's own model in the usual ones."""
    request = request_type()
    for each in text_fields(request.DESCRIPTOR):
        if each == path or each[-1] in ("model", "id", "first", "second", "old", "new"):
            message = request
            for step in each[:-1]:
                message = getattr(message, step)
            value = name if each == path else "alarm"
            if isinstance(getattr(message, each[-1]), str):
                setattr(message, each[-1], value)
            else:
                getattr(message, each[-1]).append(value)
    return request


def outcomes(networks, caller):
    """What the caller gets from every RPC, with the hidden ID in each field in turn."""
    pipeline = Pipeline(Admission(MemoryBudget(2**28)), identify=lambda _: caller)
    with Registry(open_store()) as registry:
        registry.register_all(networks)
        for method in rpc.methods(registry):
            for path in text_fields(method.request_type.DESCRIPTOR):
                request = naming(method.request_type, path, HIDDEN)
                given = iter([request]) if method.client_streaming else request
                run = pipeline.stream if method.server_streaming else pipeline.answer
                try:
                    response = run(pipeline.admit(method), given)
                    responses = list(response) if method.server_streaming else [response]
                    yield (method.name, path), HIDDEN in str(responses)
                except beliefd.BeliefdError as error:
                    yield (method.name, path), (type(error), str(error).partition("request ID")[0])
                registry.register_all(networks)


@pytest.mark.slow
def test_no_rpc_tells_whether_another_teams_model_exists():
    own = {"alarm": coin(), "fraud-1": coin(0.1)}
    everything = own | {HIDDEN: coin(0.2)}
    assert dict(outcomes(everything, TEAM)) == dict(outcomes(own, TEAM))
    unrestricted = dict(outcomes(everything, rpc.ANYONE)).items()
    telling = {name for (name, _), _ in unrestricted - dict(outcomes(own, rpc.ANYONE)).items()}
    assert telling >= {"Posterior", "ExportModel", "DeleteModel", "CompareModels", "Diff"}


def test_the_store_is_never_asked_about_a_model_outside_the_list(monkeypatch):
    store = open_store()
    with Registry(store) as registry:
        registry.register_all({HIDDEN: coin(), "alarm": coin()})
        read, asked = store.read, []
        monkeypatch.setattr(
            store, "read", lambda model_id: asked.append(model_id) or read(model_id)
        )
        with pytest.raises(beliefd.ModelNotFoundError, match=r"the models are 'alarm'$"):
            registry.within(TEAM.models).resolve(HIDDEN)
    assert set(asked) == {"alarm", "fraud-"}


@pytest.mark.parametrize("kind", ["memory", "redis"])
def test_pages_hold_just_the_models_that_match(kind, request):
    random = Random(0)
    ids = {"ab"[at % 2] + "".join(random.choices("ab.é", k=at % 3 + at % 2)) for at in range(80)}
    url = request.getfixturevalue("redis_url") if kind == "redis" else None
    with Registry(open_store(redis_url=url)) as registry:
        registry.register_all(dict.fromkeys(ids, coin()))
        for _ in range(40):
            patterns = ["".join(random.choices("ab.*", k=random.randint(1, 4))) for _ in range(3)]
            view = registry.within(Scope(patterns))
            pages = [view.list(limit=3)]
            while pages[-1].next:
                pages.append(view.list(pages[-1].next, limit=3))
            expected = [each for each in ids if any(fnmatchcase(each, p) for p in patterns)]
            assert [model.id for page in pages for model in page.models] == sorted(expected)


def test_a_line_may_name_its_caller_and_its_models():
    callers, bad_lines = read_tokens(
        'query a models="Flu model, fraud-*" NAME=billing # note\nadmin b name=ci\nquery c models=*'
    )
    assert callers == {
        "a": rpc.Caller(rpc.Role.QUERY, "billing", Scope(["Flu model", "fraud-*"])),
        "b": rpc.Caller(rpc.Role.ADMIN, "ci"),
        "c": rpc.Caller(rpc.Role.QUERY),
    }
    assert not bad_lines


@pytest.mark.parametrize(
    "text",
    [
        "query t models=",
        "query t models=a,",
        "query t models=a, b",
        "query t model=a",
        "query t name=billing,models=a",
        'query t name="billing models=a"',
        "query t models=a@prod",
        "query t models=a models=b",
        "query name=billing models=a",
        "query t name=" + "n" * 65,
        "query t\nquery t models=a",
        "admin t models=a\nquery t",
    ],
)
def test_a_slip_in_a_list_grants_nothing(text):
    assert read_tokens(text) == ({}, [text.count("\n") + 1])


def test_a_server_keeps_teams_apart_and_names_them(tmp_path):
    tokens = tmp_path / "tokens"
    tokens.write_text("admin one name=billing models=fraud-*,flu\nquery two\n")
    with Server("--examples", "--tokens-file", tokens) as server:
        team, anyone = server.client(token="one"), server.client(token="two")
        team.register("fraud-1", examples.FLU)
        assert [each.id for each in team.models()] == ["flu", "fraud-1"]
        assert "robot" in [each.id for each in anyone.models()]
        with pytest.raises(beliefd.ModelNotFoundError, match=r"the models are 'flu', 'fraud-1'$"):
            team.model("robot").export()
        with pytest.raises(beliefd.AccessDeniedError, match="not among the models"):
            team.register("robot", examples.FLU)

        assert server.metric("beliefd_caller_requests_total", caller="billing") == 4
        assert server.metric("beliefd_caller_requests_total", caller="", code="OK") == 1
        events = [json.loads(line) for line in server.log.splitlines() if line.startswith("{")]
        writes = [(each["caller"], each["code"]) for each in events if each["event"] == "call"]
        assert writes == [("billing", "OK"), ("billing", "PERMISSION_DENIED")]
