from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

import beliefd
import beliefd_server
from beliefd_server import examples, limits
from tests.client.networks import flu


def test_versions_labels_and_deletes(client, fresh_id):
    first = client.register(fresh_id, flu(0.1))
    assert client.register(fresh_id, flu(0.1)).version == first.version == 1
    assert client.set_label(fresh_id, "prod", 1, expect=0) is None
    following, prod = client.model(fresh_id), client.model(f"{fresh_id}@prod")
    frozen = following.pinned()

    assert client.register(fresh_id, flu(0.4), label="next").version == 2
    answers = [each.posterior("Flu") for each in (first, frozen, prod, following)]
    assert [(each.version, round(each["Flu"]["yes"], 9)) for each in answers] == [
        *[(1, 0.1)] * 3,
        (2, 0.4),
    ]
    old, new = client.versions(fresh_id)
    assert (old.labels, new.labels) == (("prod",), ("next",))
    assert old.digest != new.digest
    assert abs(datetime.now(UTC) - new.created) < timedelta(minutes=10)
    assert new in client.models()

    with pytest.raises(beliefd.ConflictError):
        client.set_label(fresh_id, "prod", 2, expect=2)
    with pytest.raises(beliefd.ConflictError):
        client.delete(f"{fresh_id}@1")
    assert client.set_label(fresh_id, "prod", None) == 1
    client.delete(f"{fresh_id}@1")
    with pytest.raises(beliefd.ModelNotFoundError, match="deleted"):
        first.posterior()
    client.delete(fresh_id)
    assert client.register(fresh_id, flu()).version == 3


def test_a_file_registers_and_exports(client, fresh_id, tmp_path):
    model = client.register(fresh_id, examples.ROBOT)
    assert list(model.variables.items()) == [
        ("X", ("t", "b")),
        ("T", ("y", "n")),
        ("B", ("y", "n")),
    ]
    (tmp_path / "again.json").write_bytes(model.export("json"))
    assert client.register(fresh_id, str(tmp_path / "again.json")).version == model.version


def test_a_missing_file_is_the_callers_own_error(client, fresh_id, tmp_path):
    with pytest.raises(FileNotFoundError):
        client.register(fresh_id, tmp_path / "absent.bif")
    with pytest.raises(beliefd.InvalidModelError, match="from_pgmpy"):
        client.register(fresh_id, object())
    with pytest.raises(beliefd.ModelNotFoundError):
        client.versions(fresh_id)


def test_a_handle_claims_no_version_that_does_not_exist(local):
    local.register("flu", flu())
    assert local.model("flu").version == local.model("flu@1").version == 1
    with pytest.raises(beliefd.ModelNotFoundError):
        _ = local.model("flu@2").version


def test_rounded_rows_are_noted(local):
    rounded = beliefd.Network().add("Die", ["a", "b", "c"], table=[0.333] * 3)
    assert "Die" in " ".join(local.register("die", rounded).notes)
    assert local.register("flu", flu()).notes == ()


@pytest.mark.slow
def test_a_model_larger_than_a_message_goes_up_and_comes_down(shared_server, fresh_id, tmp_path):
    table = np.random.default_rng(0).dirichlet(np.ones(800), 800)
    network = (
        beliefd.Network().add("A", range(800), table=table[0]).add("B", range(800), "A", table)
    )
    with shared_server.client() as client:
        model = client.register(fresh_id, network)
        assert list(model.posterior("B", {"A": 7})["B"].values()) == pytest.approx(table[7])
        assert model.joint(["A", "B"]).table == pytest.approx(table[0][:, None] * table, rel=1e-9)
        assert (tmp_path / "big.bif").write_bytes(model.export("bif")) > 2**22
        assert client.register(fresh_id, tmp_path / "big.bif").version == 1


def test_an_upload_past_the_limit_is_refused(local, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 100)
    with pytest.raises(beliefd.InvalidModelError, match="limit of 100 B"):
        local.register("robot", examples.ROBOT)


def test_lists_run_over_pages(local, monkeypatch):
    monkeypatch.setattr("beliefd_server.registry.registry.DEFAULT_PAGE_SIZE", 2)
    monkeypatch.setattr("beliefd_server.rpc.servicers.models.DEFAULT_PAGE_SIZE", 2)
    for at, name in enumerate("edcba", 1):
        local.register(name, flu())
        local.register("a", flu(at / 100))
    assert [each.id for each in local.models()] == list("abcde")
    assert [each.version for each in local.versions("a")] == [1, 2, 3, 4, 5, 6]


def test_a_local_client_names_files_by_their_stems(tmp_path):
    for name in ("one.bif", "two.v2.bif", ".hidden.bif", "notes.txt"):
        (tmp_path / name).write_bytes(examples.ROBOT.read_bytes())
    listed = beliefd_server.local_client(tmp_path, examples.FLU).models()
    assert [each.id for each in listed] == ["flu", "one", "two.v2"]

    (tmp_path / "one.bif.gz").write_bytes(b"")
    with pytest.raises(beliefd.InvalidModelError, match="both be the model 'one'"):
        beliefd_server.local_client(tmp_path)
    with pytest.raises(beliefd.InvalidModelError, match=r"one\.bif\.gz: .*empty"):
        beliefd_server.local_client(tmp_path / "one.bif.gz")


def test_a_model_is_named_by_text(local):
    model = local.register("flu", flu())
    for call in (local.model, local.versions, local.delete):
        with pytest.raises(beliefd.InvalidQueryError, match=r"pass its \.id or \.reference"):
            call(model)
    with pytest.raises(beliefd.InvalidQueryError, match=r"register\(id, model\)"):
        local.register(flu(), "flu")


def test_a_path_may_start_at_home(local, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "robot.bif").write_bytes(examples.ROBOT.read_bytes())
    assert list(local.register("robot", "~/robot.bif").variables) == ["X", "T", "B"]
