"""What an earlier release stored must open, whole. What a later one stored is refused.

Each folder in samples/ holds the same history in one stored format: as an SQLite file, as a
Redis snapshot and as a backup. Never change one. For a new format, add a folder.
"""

import json
import shutil
import sqlite3
import time
from contextlib import closing
from hashlib import sha256
from pathlib import Path

import pytest
import redis

from beliefd.errors import ModelNotFoundError, UnavailableError
from beliefd_server.formats.message import to_message
from beliefd_server.network import Provenance
from beliefd_server.registry import Registry, UnusableStoreError, open_store
from beliefd_server.registry.backup import restore
from beliefd_server.registry.cache import leases
from beliefd_server.registry.content import encode_network
from beliefd_server.registry.layout import FORMAT
from beliefd_server.registry.stores.sqlite import FILE_NAME
from tests.registry.helpers import coin, numbers

SAMPLES = Path(__file__).with_name("samples")


@pytest.fixture(params=range(1, FORMAT + 1))
def sample(request):
    return SAMPLES / f"format-{request.param}"


@pytest.fixture(params=["sqlite", "redis", "backup"])
def sample_store(request, sample, tmp_path):
    if request.param == "sqlite":
        shutil.copy(sample / FILE_NAME, tmp_path)
        return open_store(data_dir=tmp_path)
    if request.param == "redis":
        shutil.copy(sample / "dump.rdb", tmp_path)
        process = request.getfixturevalue("start_redis")("--dir", str(tmp_path))
        return open_store(redis_url=process.url, allow_volatile=True)
    store = open_store()
    restore(store, sample / "backup.zip")
    return store


def test_a_stored_sample_opens_whole(sample_store):
    with Registry(sample_store) as registry:
        assert [model.id for model in registry.list().models][:2] == ["coin", "every kind"]
        record = registry.record("coin")
        assert (numbers(registry, "coin"), record.labels) == ([1, 2], {"prod": 1})
        assert record.newest.created.date().isoformat() == "2027-01-02"
        assert registry.resolve("coin@prod").network.digest == coin(0.25).digest

        age, flu, fever, rest = registry.resolve("every kind").network.variables
        assert (age.states, age.edges) == (("young", "âgé"), (0, 65, 120))
        assert flu.distribution.probabilities.tolist() == [[0.9, 0.1], [0.75, 0.25]]
        assert flu.transition.probabilities[1, 0].tolist() == [0.5, 0.5]
        assert fever.distribution.effects[0].tolist() == [[1, 0], [0.2, 0.8]]
        assert fever.distribution.leak.tolist() == [0.99, 0.01]
        assert rest.distribution.outcomes.tolist() == [0, 1]

        with pytest.raises(ModelNotFoundError):
            registry.resolve("gone")
        assert registry.register("gone", coin()).version == 2
        before = registry.versions("coin", 0, 10)
        assert registry.register("coin", coin()).version == 4
        assert registry.versions("coin", 0, 2) == before
        assert registry.resolve(f"coin@{coin(0.25).digest}") == registry.resolve("coin@prod")


@pytest.mark.parametrize("sample", [2], indirect=True)
def test_format_2_keeps_how_a_model_was_learned(sample_store):
    with Registry(sample_store) as registry:
        assert [each.provenance for each in registry.resolve("learned").network.variables] == [
            Provenance(hidden=True),
            Provenance(blanks=("-999",)),
            Provenance(undirected=("A",)),
        ]


@pytest.mark.parametrize("sample", [2], indirect=True)
def test_format_2_keeps_annotations_and_every_type_of_variable(sample_store):
    with Registry(sample_store) as registry:
        flu, temperature = to_message(registry.resolve("mixed").network).variables
        _, treat, gain = to_message(registry.resolve("treatment").network).variables
    assert (flu.title, flu.position.y, flu.cost, flu.levels) == ("Influenza", 2, 3, [0, 2.5])
    assert temperature.gaussian.variance == [0.25, 0.5]
    assert (treat.decision, gain.utilities) == (True, [0, -1, -9, -2])


def test_converting_a_record_of_format_1_keeps_its_receipts_and_odd_labels(new_worker, location):
    new_worker().register("coin", coin(0.1))
    key, label = sha256(repr(("sent", (7,))).encode()).hexdigest()[:32], "a" * 64
    document = {"format": 1, "id": "coin", "last_number": 7, "revision": "r", "origin": "r"}
    document["versions"], document["labels"] = [[1, coin(0.1).digest, 0.0]], {label: 1}
    record = json.dumps(document | {"receipts": {key: [1, time.time()]}})
    statement = f"UPDATE models SET revision = 'r', record = '{record}'"
    tamper(location, statement, "HSET", "beliefd:model:coin", "revision", "r", "record", record)

    worker = new_worker()
    assert worker.register("coin", coin(0.2)).version == 8
    assert worker.delete("coin@7", request_id="sent") == 1
    assert numbers(worker, "coin") == [1, 8]
    assert worker.resolve(f"coin@{label}").version == 1


def stored_format(location):
    if "redis_url" in location:
        with redis.Redis.from_url(location["redis_url"]) as client:
            return int(client.get("beliefd:format"))
    with closing(sqlite3.connect(location["data_dir"] / FILE_NAME)) as database:
        return database.execute("PRAGMA user_version").fetchone()[0]


def test_an_older_store_keeps_its_format_until_the_first_write(new_worker, location):
    new_worker().register("coin", coin(0.1))
    tamper(location, "PRAGMA user_version = 1", "SET", "beliefd:format", 1)
    worker = new_worker()
    assert worker.resolve("coin").digest == coin(0.1).digest
    assert stored_format(location) == 1
    worker.register("other", coin())
    assert stored_format(location) == FORMAT


def tamper(location, statement, *command):
    if "redis_url" in location:
        with redis.Redis.from_url(location["redis_url"]) as client:
            client.execute_command(*command)
    else:
        with closing(sqlite3.connect(location["data_dir"] / FILE_NAME)) as database, database:
            database.execute(statement)


def test_a_newer_store_is_neither_opened_nor_written_to(new_worker, location):
    running = new_worker()
    running.register("coin", coin(0.1))
    tamper(location, f"PRAGMA user_version = {FORMAT + 1}", "SET", "beliefd:format", FORMAT + 1)
    with pytest.raises(UnusableStoreError, match=f"format {FORMAT + 1}.*upgrade beliefd"):
        open_store(**location)
    with pytest.raises(UnavailableError, match="upgrade beliefd"):
        running.register("coin", coin(0.2))


@pytest.mark.parametrize(
    ("record", "message"), [(f'{{"format": {FORMAT + 1}}}', "upgrade beliefd"), ("[", "damaged")]
)
def test_a_record_that_cannot_be_read_is_not_answered_from_memory(
    new_worker, location, record, message
):
    worker = new_worker()
    worker.register("coin", coin())
    statement = f"UPDATE models SET revision = 'new', record = '{record}'"
    tamper(location, statement, "HSET", "beliefd:model:coin", "revision", "new", "record", record)
    time.sleep(leases.LEASE_SECONDS)
    for _attempt in range(2):
        with pytest.raises(UnavailableError, match=message):
            worker.resolve("coin")


def test_a_damaged_network_is_refused_until_it_is_registered_again(new_worker, location):
    new_worker().register("coin", coin(0.1))
    other = encode_network(coin(0.2))
    key = f"beliefd:network:{coin(0.1).digest}:coin"
    tamper(location, f"UPDATE chunks SET data = x'{other.hex()}'", "LSET", key, 0, other)
    with pytest.raises(UnavailableError, match="'coin', version 1, is missing or damaged"):
        new_worker().resolve("coin")
    assert new_worker().register("coin", coin(0.1)).version == 1
    assert new_worker().resolve("coin").digest == coin(0.1).digest


def test_a_file_that_is_no_database_is_left_alone(tmp_path):
    (tmp_path / FILE_NAME).write_text("my notes" * 100)
    with pytest.raises(UnusableStoreError, match="not a database"):
        open_store(data_dir=tmp_path)
    assert (tmp_path / FILE_NAME).read_text() == "my notes" * 100
