"""Redis down, hanging and full."""

import time

import pytest

from beliefd.errors import ModelNotFoundError, UnavailableError
from beliefd_server.registry import Registry, open_store
from beliefd_server.registry.cache import leases
from tests.registry.helpers import Recorder, coin, eventually, grid, wide


@pytest.fixture
def new_worker(redis_process, closing):
    return lambda **options: closing(Registry(open_store(redis_url=redis_process.url), **options))


@pytest.mark.parametrize(("fail", "recover"), [("kill", "start"), ("freeze", "thaw")])
def test_through_an_outage_and_back(redis_process, new_worker, fail, recover):
    recorder = Recorder()
    worker = new_worker(observer=recorder)
    worker.register("coin", coin(0.1), label="prod")
    worker.register("coin", coin(0.2))
    new_worker().register("unloaded", coin(0.3))
    getattr(redis_process, fail)()
    time.sleep(leases.LEASE_SECONDS)

    # Were each to wait for a timeout, these would take minutes.
    began = time.monotonic()
    for _ in range(100):
        versions = [worker.resolve(name).version for name in ("coin", "coin@prod", "coin@2")]
        assert versions == [2, 1, 2]
        for reference in ("unloaded", "unknown", "coin@3", "coin@next"):
            with pytest.raises(UnavailableError, match=r"cannot reach Redis at 127\.0\.0\.1"):
                worker.resolve(reference)
    for action in (
        lambda: worker.register("coin", coin(0.4)),
        lambda: worker.set_label("coin", "prod", 2),
        lambda: worker.delete("coin"),
        worker.list,
    ):
        with pytest.raises(UnavailableError):
            action()
    assert time.monotonic() - began < 10
    assert recorder.events["stale"] >= 300
    assert (recorder.events["down"], recorder.events["write error"]) == (1, 3)

    getattr(redis_process, recover)()
    eventually(lambda: recorder.events["up"])
    new_worker().set_label("coin", "prod", 2)
    assert worker.resolve("coin@prod").version == 2
    assert worker.register("coin", coin(0.4)).version == 3


def test_a_restart_between_two_calls_goes_unnoticed(redis_process, new_worker):
    worker = new_worker()
    worker.register("coin", coin(0.1))
    redis_process.kill()
    redis_process.start()
    assert worker.register("coin", coin(0.2)).version == 2


def test_opening_a_redis_that_is_down_may_be_retried(redis_process):
    redis_process.kill()
    with pytest.raises(UnavailableError):
        open_store(redis_url=redis_process.url)


@pytest.mark.parametrize("policy", ["noeviction", "volatile-lru"])
def test_a_full_redis_fails_no_query_and_lets_models_be_deleted(redis_process, new_worker, policy):
    new_worker().register_all({"grid": grid(4), "old": coin()})
    redis_process.client.config_set("maxmemory-policy", policy)
    redis_process.client.config_set("maxmemory", 1)

    worker = new_worker()
    assert worker.resolve("grid").engine.posterior(["3,3"], {})["3,3"].sum() == pytest.approx(1)
    with pytest.raises(UnavailableError, match="is full; delete models"):
        worker.register("new", coin())
    with pytest.raises(ModelNotFoundError):
        worker.resolve("new")
    assert worker.delete("old") == 1


@pytest.mark.parametrize("policy", ["noeviction", "volatile-lru"])
def test_a_model_that_fills_redis_half_way_leaves_nothing(redis_process, new_worker, policy):
    client = redis_process.client
    client.config_set("maxmemory-policy", policy)
    client.config_set("maxmemory", client.info()["used_memory"] + 6 * 2**20)
    with pytest.raises(UnavailableError, match="is full"):
        new_worker().register_all({"wide": wide(19)})
    assert client.keys() == []


def test_only_caches_expire(redis_process, new_worker):
    new_worker().register("grid", grid(6))
    client = redis_process.client
    expiring = {key.split(b":")[1] for key in client.scan_iter() if client.ttl(key) > 0}
    lasting = {key.split(b":")[1] for key in client.scan_iter() if client.ttl(key) < 0}
    assert expiring == {b"order"}
    assert lasting == {b"format", b"ids", b"all-ids", b"model", b"versions", b"network"}
