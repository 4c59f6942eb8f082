import zipfile

import pytest

from beliefd.errors import ConflictError, ModelNotFoundError
from beliefd_server.registry import Registry, UnusableStoreError, open_store
from beliefd_server.registry.backup import back_up, restore
from tests.registry.helpers import coin, numbers, wide

pytestmark = pytest.mark.usefixtures("short_leases")


@pytest.fixture
def source(closing):
    store = open_store()
    registry = closing(Registry(store))
    for heads in (0.1, 0.2, 0.1, 0.4):
        registry.register("coin", coin(heads))
    registry.set_label("coin", "prod", 2)
    registry.delete("coin@4")
    registry.register_all({"wide 模型": wide(17), "gone": coin()})
    registry.delete("gone")
    return store


@pytest.fixture
def backup(source, tmp_path):
    back_up(source, tmp_path / "backup.zip")
    return tmp_path / "backup.zip"


def everything(store):
    histories = {each: store.read(each) for each in store.ids("", 100, with_deleted=True)}
    return {
        model_id: (
            {version: store.content(model_id, version.digest) for version in history},
            history.record.labels,
            history.record.last_number,
        )
        for model_id, history in histories.items()
    }


def test_everything_travels_into_a_store_and_out_again(source, backup, store, closing, tmp_path):
    summary = restore(store, backup)
    assert (summary.models, summary.versions, summary.labels) == (2, 4, 1)
    assert back_up(store, tmp_path / "again.zip") == summary
    last = closing(open_store())
    restore(last, tmp_path / "again.zip")
    assert everything(source) == everything(store) == everything(last)


def test_numbers_of_deleted_versions_stay_used(backup, store, registry):
    restore(store, backup)
    assert registry.register("coin", coin(0.5)).version == 5
    assert registry.register("gone", coin()).version == 2


def test_restoring_brings_back_what_was_deleted_and_undoes_nothing(backup, new_worker, location):
    worker, store = new_worker(), open_store(**location)
    restore(store, backup)
    worker.register("coin", coin(0.5), label="prod")
    worker.delete("coin@2")
    worker.delete("wide 模型")
    with pytest.raises(ModelNotFoundError):
        worker.resolve("coin@2")

    assert restore(store, backup).labels_left == ["coin@prod"]
    assert numbers(worker, "coin") == [1, 2, 3, 5]
    assert worker.resolve("coin@prod").version == 5
    assert worker.resolve("wide 模型").digest == wide(17).digest
    store.close()


@pytest.mark.parametrize("deleted", [False, True])
def test_a_number_with_another_meaning_stops_the_whole_restore(backup, store, registry, deleted):
    registry.register("wide 模型", coin())
    if deleted:
        registry.delete("wide 模型")
    before = everything(store)
    with pytest.raises(ConflictError, match="version 1 of 'wide 模型'"):
        restore(store, backup)
    assert everything(store) == before


def rewritten(backup, change):
    with zipfile.ZipFile(backup) as archive:
        members = {name: change(name, archive.read(name)) for name in archive.namelist()}
    with zipfile.ZipFile(backup, "w") as archive:
        for name, data in members.items():
            if data is not None:
                archive.writestr(name, data)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda name, data: b"9" if "format" in name else data, "format 9.*upgrade beliefd"),
        (lambda name, data: None if "format" in name else data, "not a whole beliefd backup"),
        (lambda name, data: None if len(data) > 10**6 else data, "not a whole beliefd backup"),
        (lambda name, data: None if name == "models/1.json" else data, "not a whole beliefd"),
        (lambda name, data: data.replace(b"Effect", b"Affect"), "missing or damaged"),
        (lambda name, data: data.replace(b'"prod":2', b'"prod":9'), "record .* is damaged"),
        (lambda name, data: data.replace(b'"id":"gone"', b'"id":"a@b"'), "cannot be a model's ID"),
    ],
)
def test_a_damaged_backup_restores_nothing(backup, closing, change, message):
    rewritten(backup, change)
    store = closing(open_store())
    with pytest.raises(UnusableStoreError, match=message):
        restore(store, backup)
    assert everything(store) == {}


def test_a_backup_cut_short_is_refused(backup, closing):
    backup.write_bytes(backup.read_bytes()[:-100])
    with pytest.raises(UnusableStoreError, match="not a whole beliefd backup"):
        restore(closing(open_store()), backup)


def test_a_failed_backup_leaves_the_last_one_in_place(source, backup, monkeypatch):
    before = backup.read_bytes()
    monkeypatch.setattr(source, "content", lambda *_: b"damaged")
    with pytest.raises(UnusableStoreError, match="'coin', version 1, is missing or damaged"):
        back_up(source, backup)
    assert [path.read_bytes() for path in backup.parent.iterdir()] == [before]


def test_a_version_deleted_during_the_backup_is_left_out(source, tmp_path, closing, monkeypatch):
    content, registry = source.content, closing(Registry(source))

    def delete_then_fetch(model_id, digest):
        if model_id == "coin":
            registry.delete("coin", request_id="once")
        return content(model_id, digest)

    monkeypatch.setattr(source, "content", delete_then_fetch)
    assert back_up(source, tmp_path / "backup.zip").models == 1


def test_a_backup_replaces_no_other_kind_of_file(source, tmp_path):
    model = tmp_path / "alarm.bif"
    model.write_text("network alarm {}")
    with pytest.raises(UnusableStoreError, match="exists and is not a backup"):
        back_up(source, model)
    assert model.read_text() == "network alarm {}"


def test_an_empty_store_does_not_replace_a_backup(backup, closing):
    before = backup.read_bytes()
    with pytest.raises(UnusableStoreError, match="has never held a model"):
        back_up(closing(open_store()), backup)
    assert backup.read_bytes() == before
