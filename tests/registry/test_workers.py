"""Several workers on one store."""

import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from beliefd.errors import ConflictError, ModelNotFoundError
from beliefd_server.registry import Registry, open_store
from beliefd_server.registry.cache import leases
from tests.registry.helpers import coin


def test_a_write_that_has_returned_is_seen_by_a_busy_worker(new_worker):
    writer, reader = new_worker(), new_worker()
    writer.register("coin", coin(0.1))
    done = Event()

    def keep_the_lease_fresh():
        while not done.wait(0.002):
            reader.resolve("coin")

    with ThreadPoolExecutor() as pool:
        busy = pool.submit(keep_the_lease_fresh)
        try:
            for number in (2, 3):
                writer.register("coin", coin(number / 10))
                assert reader.resolve("coin").version == number
                writer.set_label("coin", "prod", number)
                assert reader.resolve("coin@prod").version == number
                assert reader.resolve(f"coin@{number - 1}").version == number - 1
                writer.delete(f"coin@{number - 1}")
                with pytest.raises(ModelNotFoundError):
                    reader.resolve(f"coin@{number - 1}")
        finally:
            done.set()
    busy.result()


def test_a_slow_read_does_not_stretch_its_lease(new_worker, location, closing, monkeypatch):
    writer, store = new_worker(), open_store(**location)
    reader = closing(Registry(store))
    writer.register("coin", coin(0.1))
    read = store.read

    def read_then_miss_a_write(model_id):
        record = read(model_id)
        writer.register("coin", coin(0.2))
        return record

    with monkeypatch.context() as patch:
        patch.setattr(store, "read", read_then_miss_a_write)
        assert reader.find("coin")[1].version == 1
    assert reader.find("coin")[1].version == 2


def test_a_write_that_changes_nothing_waits_too(new_worker):
    worker = new_worker()
    worker.register("coin", coin(), request_id="a")
    began = time.monotonic()
    worker.register("coin", coin(), request_id="a")
    assert time.monotonic() - began >= leases.LEASE_SECONDS


def test_a_new_model_is_seen_at_once_with_no_wait(new_worker, monkeypatch):
    monkeypatch.setattr(leases, "LEASE_SECONDS", 3600)
    monkeypatch.setattr(leases, "sleep", lambda _: pytest.fail("it waited"))
    writer, reader = new_worker(), new_worker()
    with pytest.raises(ModelNotFoundError):
        reader.resolve("coin")
    writer.register("coin", coin(), label="prod")
    assert reader.resolve("coin@prod").version == 1


def test_while_a_lease_holds_the_store_is_left_alone(location, closing, monkeypatch):
    monkeypatch.setattr(leases, "LEASE_SECONDS", 3600)
    store = open_store(**location)
    worker = closing(Registry(store))
    worker.register("coin", coin(), label="prod")
    for method in ("read", "revision", "content"):
        monkeypatch.setattr(store, method, None)
    assert {worker.resolve(name).version for name in ("coin", "coin@1", "coin@prod")} == {1}


@pytest.mark.usefixtures("short_leases")
def test_racing_registrations_each_get_a_number_of_their_own(new_worker):
    workers = [new_worker() for _ in range(4)]
    with ThreadPoolExecutor(8) as pool:
        models = list(pool.map(lambda n: workers[n % 4].register("c", coin(n / 64)), range(40)))
    assert sorted(model.version for model in models) == list(range(1, 41))
    reader = new_worker()
    assert all(reader.resolve(f"c@{model.version}").digest == model.digest for model in models)


@pytest.mark.usefixtures("short_leases")
def test_of_racing_label_moves_one_wins(new_worker):
    workers = [new_worker() for _ in range(6)]
    for number, worker in enumerate(workers):
        worker.register("coin", coin(number / 10))
    with ThreadPoolExecutor(6) as pool:
        moves = [
            pool.submit(worker.set_label, "coin", "prod", number, expect=0)
            for number, worker in enumerate(workers, start=1)
        ]
    assert sum(isinstance(move.exception(), ConflictError) for move in moves) == 5
    assert moves[workers[0].resolve("coin@prod").version - 1].result() == 0


def test_a_version_deleted_while_it_loads_gives_way(new_worker, location, closing, monkeypatch):
    writer, store = new_worker(), open_store(**location)
    writer.register("coin", coin(0.1))
    writer.register("coin", coin(0.2))
    content = store.content

    def delete_then_fetch(model_id, digest):
        writer.delete("coin@2", request_id="once")
        return content(model_id, digest)

    monkeypatch.setattr(store, "content", delete_then_fetch)
    assert closing(Registry(store)).resolve("coin").version == 1


def test_workers_may_create_the_store_together(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        stores = list(pool.map(lambda _: open_store(data_dir=tmp_path), range(8)))
    for store in stores:
        assert store.ids("", 1) == []
        store.close()
