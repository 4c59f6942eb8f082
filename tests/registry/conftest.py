from contextlib import ExitStack

import pytest

from beliefd_server.registry import Registry, open_store
from beliefd_server.registry.cache import leases


@pytest.fixture
def closing():
    """Closes what it is given when the test ends, and returns it."""
    with ExitStack() as stack:

        def close_later(resource):
            stack.callback(resource.close)
            return resource

        yield close_later


@pytest.fixture
def short_leases(monkeypatch):
    """For tests of many writes, each of which would wait a tenth of a second."""
    monkeypatch.setattr(leases, "LEASE_SECONDS", 0.002)
    monkeypatch.setattr(leases, "WRITE_WAIT_SECONDS", 0.002)


def _location(request, tmp_path):
    if request.param == "redis":
        return {"redis_url": request.getfixturevalue("redis_url")}
    return {"data_dir": tmp_path / "data"} if request.param == "sqlite" else {}


@pytest.fixture(params=["memory", "sqlite", "redis"])
def store(request, tmp_path, closing):
    return closing(open_store(**_location(request, tmp_path)))


@pytest.fixture
def registry(store, closing, short_leases):
    return closing(Registry(store))


@pytest.fixture(params=["sqlite", "redis"])
def location(request, tmp_path):
    """The arguments of `open_store` for a store that workers can share."""
    return _location(request, tmp_path)


@pytest.fixture
def new_worker(location, closing):
    return lambda **options: closing(Registry(open_store(**location), **options))
