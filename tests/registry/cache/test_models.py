import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

from beliefd_server.registry import Registry, open_store
from tests.registry.helpers import Recorder, coin, eventually, wide


@pytest.fixture
def recorder():
    return Recorder()


@pytest.fixture
def size():
    """What one of the models takes in the cache."""
    with Registry(open_store()) as registry:
        return registry.register("wide", wide(12)).engine.nbytes


@pytest.fixture
def with_memory(closing, recorder):
    def registry_of_three(limit):
        registry = closing(Registry(open_store(), model_memory=limit, observer=recorder))
        registry.register_all({name: wide(12, seed) for seed, name in enumerate("abc")})
        return registry

    return registry_of_three


def test_the_least_recently_used_model_makes_room(with_memory, size, recorder):
    registry = with_memory(int(2.5 * size))
    engines = {name: weakref.ref(registry.resolve(name).engine) for name in "abac"}
    # With no collection: memory that waits for one is not within the budget.
    assert [name for name, engine in engines.items() if engine() is None] == ["b"]
    assert (recorder.events["eviction"], recorder.cached_bytes) == (1, 2 * size)
    assert registry.resolve("b").digest == wide(12, 1).digest


def test_a_model_larger_than_the_budget_stays_alone(with_memory, size, recorder):
    registry = with_memory(1)
    for name in "aabb":
        registry.resolve(name)
    assert (recorder.events["load"], recorder.cached_bytes) == (2, size)


def test_an_engine_that_grows_pushes_others_out(with_memory, size, recorder, monkeypatch):
    registry = with_memory(3 * size)
    engine, _ = registry.resolve("a").engine, registry.resolve("b")
    monkeypatch.setattr(type(engine), "nbytes", 2 * size, raising=False)
    eventually(lambda: recorder.events["eviction"] == 1)


def test_callers_who_want_one_model_share_one_load(new_worker, recorder):
    new_worker().register_all({"wide": wide(16)})
    worker = new_worker(observer=recorder)
    with ThreadPoolExecutor(8) as pool:
        models = list(pool.map(worker.resolve, ["wide"] * 8))
    assert len({id(model.engine) for model in models}) == recorder.events["load"] == 1


def test_models_with_the_same_content_share_an_engine(registry):
    assert registry.register("a", coin()).engine is registry.register("b", coin()).engine


def test_a_registry_that_is_dropped_lets_its_models_go():
    engine = weakref.ref(Registry(open_store()).register("coin", coin()).engine)

    def is_freed():
        gc.collect()
        return engine() is None

    eventually(is_freed)


def test_labelled_versions_are_preloaded_while_they_fit(with_memory, size, recorder):
    registry = with_memory(int(1.5 * size))
    for name in "bc":
        registry.set_label(name, "prod", 1)
    assert registry.preload() == 1
    registry.resolve("b@prod")
    assert (recorder.events["load"], recorder.events["eviction"]) == (1, 0)
