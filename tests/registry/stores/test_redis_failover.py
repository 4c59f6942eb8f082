"""Redis with replicas and Sentinels, and a Redis that has lost writes."""

import time
from contextlib import suppress

import pytest

from beliefd.errors import ModelNotFoundError, UnavailableError
from beliefd_server.registry import Registry, UnusableStoreError, open_store
from beliefd_server.registry.cache import leases
from beliefd_server.registry.stores import redis_durability
from tests.redis_fixtures import DURABLE
from tests.registry.helpers import Recorder, coin, eventually, numbers
from tests.servers import free_port

pytestmark = pytest.mark.slow


@pytest.fixture
def pair(start_redis):
    """A primary, and a replica that is up to date."""
    options = (*DURABLE, "--repl-diskless-sync-delay", "0")
    primary = start_redis(*options)
    replica = start_redis(*options, "--replicaof", "127.0.0.1", str(primary.port))
    primary.client.set("synced", 1)
    eventually(lambda: primary.client.set("synced", 1) and primary.client.wait(1, 100))
    return primary, replica


@pytest.fixture
def sentinel(pair, start_redis):
    process = start_redis("--sentinel")
    command = process.client.execute_command
    command("SENTINEL", "MONITOR", "main", "127.0.0.1", pair[0].port, 1)
    command("SENTINEL", "SET", "main", "down-after-milliseconds", 1_500, "failover-timeout", 5_000)
    eventually(
        lambda: any(
            each.get("master-link-status") == "ok"
            for each in process.client.sentinel_slaves("main")
        )
    )
    return process


def test_a_write_is_refused_whole_while_a_replica_lags(pair, closing, monkeypatch):
    primary, replica = pair
    worker = closing(Registry(open_store(redis_url=primary.url)))
    worker.register("coin", coin(0.1))
    replica.freeze()
    with monkeypatch.context() as patch:
        patch.setattr(redis_durability, "_REPLICA_CHECK_MILLISECONDS", 50)
        with pytest.raises(UnavailableError, match=r"0 of the 1 replicas .* nothing was written"):
            worker.register("coin", coin(0.2))
    assert numbers(worker, "coin") == [1]

    replica.thaw()
    worker.register("coin", coin(0.3))
    primary.kill()
    replica.client.replicaof("NO", "ONE")
    promoted = closing(Registry(open_store(redis_url=replica.url)))
    assert promoted.resolve("coin@2").digest == coin(0.3).digest


def test_a_replica_that_stalls_during_a_write_keeps_it_unacknowledged(pair, closing, monkeypatch):
    primary, replica = pair
    monkeypatch.setattr(redis_durability, "_REPLICATION_MILLISECONDS", 50)
    store = closing(open_store(redis_url=primary.url))
    update = store.update

    def stall_and_update(model_id, edit, contents):
        return update(model_id, lambda history: replica.freeze() or edit(history), contents)

    monkeypatch.setattr(store, "update", stall_and_update)
    with pytest.raises(UnavailableError, match="a failover may undo this"):
        closing(Registry(store)).register("coin", coin())


@pytest.mark.parametrize("cause", ["kill", "freeze", "switchover"])
def test_a_failover_loses_no_acknowledged_write(pair, sentinel, closing, cause, short_leases):
    primary, replica = pair
    # Nothing listens on the first address any more.
    url = f"redis+sentinel://127.0.0.1:{free_port()},127.0.0.1:{sentinel.port}/main/2"
    recorder, acknowledged = Recorder(), {}
    worker = closing(Registry(open_store(redis_url=url), observer=recorder))

    def write():
        network = coin(1 / (2 + len(acknowledged)))
        with suppress(UnavailableError):
            acknowledged[worker.register("coin", network).version] = network.digest
            return True
        assert worker.resolve("coin@1").digest == acknowledged[1]
        return False

    assert write()
    if cause == "switchover":
        sentinel.client.sentinel_failover("main")
    else:
        getattr(primary, cause)()

    def has_written_to_the_new_primary():
        is_new = sentinel.client.sentinel_get_master_addr_by_name("main")[1] == replica.port
        if is_new and cause == "switchover":  # as Sentinel would, some seconds later
            primary.client.replicaof("127.0.0.1", replica.port)
        return write() and is_new

    eventually(has_written_to_the_new_primary, seconds=60)
    direct = closing(Registry(open_store(redis_url=f"{replica.url}/2")))
    assert {each: direct.find(f"coin@{each}")[1].digest for each in acknowledged} == acknowledged
    assert worker.resolve("coin").version == max(acknowledged)


def test_a_sentinel_is_not_taken_for_a_store(sentinel):
    with pytest.raises(UnusableStoreError, match=r"is a Sentinel; .* redis\+sentinel://"):
        open_store(redis_url=sentinel.url)
    with pytest.raises(UnavailableError, match="none of them names a live primary") as refusal:
        open_store(redis_url=f"redis+sentinel://:s3cret@127.0.0.1:{sentinel.port}/other")
    assert "s3cret" not in str(refusal.value)


@pytest.mark.parametrize("later_writes", [0, 1, 3])
def test_a_worker_notices_a_store_that_went_back(start_redis, closing, later_writes):
    redis, recorder = start_redis(), Recorder()
    location = {"redis_url": redis.url, "allow_volatile": True}
    worker = closing(Registry(open_store(**location), observer=recorder))
    worker.register("coin", coin(0.1))
    redis.client.save()
    worker.register("coin", coin(0.2))
    worker.delete("coin@1")
    assert not recorder.events["went back"]

    redis.kill()
    redis.start()
    for heads in (0.7, 0.8, 0.9)[:later_writes]:
        closing(Registry(open_store(**location))).register("coin", coin(heads))
    time.sleep(leases.LEASE_SECONDS)
    for _attempt in range(2):
        with pytest.raises(ModelNotFoundError):
            worker.resolve(f"coin@2:{coin(0.2).digest}")
    assert recorder.events["went back"] == 1


@pytest.mark.parametrize("is_lost", [False, True])
def test_a_lost_move_of_a_label_is_noticed_behind_later_writes(start_redis, closing, is_lost):
    redis, recorder = start_redis(), Recorder()
    location = {"redis_url": redis.url, "allow_volatile": True}
    worker = closing(Registry(open_store(**location), observer=recorder))
    worker.register("coin", coin(0.1), label="prod")
    worker.register("coin", coin(0.2))
    redis.client.save()
    worker.set_label("coin", "prod", 2)
    if is_lost:
        redis.kill()
        redis.start()
    other = closing(Registry(open_store(**location)))
    for label in "abc":
        other.set_label("coin", label, 1)
    eventually(lambda: "c" in worker.record("coin").labels)
    assert worker.resolve("coin@prod").version == (1 if is_lost else 2)
    assert recorder.events["went back"] == is_lost
