"""The order cache, and the search in the background."""

import os
import sqlite3
import sys
import threading
from contextlib import closing

import pytest
import redis

from beliefd_server.engine import Engine
from beliefd_server.registry import open_store
from beliefd_server.registry.cache import upkeep
from beliefd_server.registry.stores.sqlite import FILE_NAME
from beliefd_server.warming import warm_up
from tests.registry.helpers import Recorder, eventually, grid

pytestmark = pytest.mark.usefixtures("short_leases")


@pytest.fixture(autouse=True)
def _prompt_search(monkeypatch):
    monkeypatch.setattr(upkeep, "ROUND_SECONDS", 0.02)
    warm_up("order search")


def damage_orders(location, damage):
    if "redis_url" in location:
        with redis.Redis.from_url(location["redis_url"]) as client:
            for key in client.keys("beliefd:order:*"):
                client.set(key, damage(client.get(key)))
    else:
        with closing(sqlite3.connect(location["data_dir"] / FILE_NAME)) as database, database:
            database.create_function("damage", 1, damage)
            database.execute("UPDATE orders SET entry = damage(entry), cost = 0")


def test_a_graph_is_searched_once(new_worker):
    first, second = Recorder(), Recorder()
    worker = new_worker(observer=first)
    worker.register("grid", grid(8))
    worker.register("grid", grid(8, seed=1))
    new_worker(observer=second).resolve("grid")
    assert (first.events["miss"], first.events["memory"]) == (1, 1)
    assert (second.events["miss"], second.events["store"]) == (0, 1)


@pytest.mark.parametrize(
    "damage", [lambda entry: entry[:-4], lambda entry: entry[:-4] + b"\xff" * 4, lambda _: b"0 x"]
)
def test_a_damaged_order_costs_one_search(new_worker, location, damage):
    sound = new_worker().register("grid", grid(8)).engine
    damage_orders(location, damage)
    recorder = Recorder()
    engine = new_worker(observer=recorder).resolve("grid").engine
    assert recorder.events["miss"] == 1
    answers = [each.posterior(["0,0"], {"7,7": "yes"})["0,0"] for each in (engine, sound)]
    assert answers[0] == pytest.approx(answers[1], abs=1e-12)
    new_worker(observer=recorder).resolve("grid")
    assert (recorder.events["miss"], recorder.events["store"]) == (1, 1)


def test_a_better_order_reaches_every_worker(new_worker):
    quick = new_worker().register("grid", grid(16)).engine.order_size
    engines = [new_worker(search_seconds=0.02).resolve("grid").engine for _ in range(2)]
    eventually(lambda: engines[0].order_size == engines[1].order_size < quick, seconds=120)
    assert new_worker().resolve("grid").engine.order_size == engines[0].order_size


def test_workers_search_in_turn_and_at_low_priority(new_worker, monkeypatch):
    searching, priorities = threading.Lock(), []

    def search(self, seconds, job):
        is_alone = searching.acquire(blocking=False)
        threading.Event().wait(seconds)
        priorities.append(is_alone and os.getpriority(os.PRIO_PROCESS, 0))
        if is_alone:
            searching.release()

    monkeypatch.setattr(Engine, "improve_order", search)
    ours = os.getpriority(os.PRIO_PROCESS, 0)
    new_worker().register("grid", grid(4))
    for _ in range(3):
        new_worker(search_seconds=0.15).resolve("grid")
    eventually(lambda: len(priorities) == 3)
    assert all(priority is not False for priority in priorities)
    assert set(priorities) == {19 if sys.platform == "linux" else ours}
    assert os.getpriority(os.PRIO_PROCESS, 0) == ours


def test_the_claim_of_a_dead_worker_runs_out(new_worker, location, monkeypatch):
    searched = threading.Event()
    monkeypatch.setattr(Engine, "improve_order", lambda *_, job: searched.set())
    with closing(open_store(**location)) as store:
        store.claim(grid(4).structure_digest, 0.3)
    new_worker(search_seconds=1).register("grid", grid(4))
    assert searched.wait(30)


def test_a_search_that_fails_is_reported_and_the_next_one_runs(new_worker, monkeypatch):
    monkeypatch.setattr(Engine, "improve_order", lambda *_, job: 1 / 0)
    recorder = Recorder()
    worker = new_worker(search_seconds=1, observer=recorder)
    for side in (3, 4):
        worker.register("grid", grid(side))
    eventually(lambda: recorder.events["search failed"] == 2)
