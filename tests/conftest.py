import pytest

import beliefd_server
from tests.servers import Server

pytest_plugins = ["tests.redis_fixtures"]

_SLOW_FIXTURES = {"server", "start_redis"}
_SLOW_NAMES = {"Server", "subprocess"}
_SLOW_PLACES = (
    "deploy/",
    "faults/",
    "runtime/process/test_lifecycle",
    "test_benchmarks",
    "test_docs",
    "test_packaging",
    "test_peers",
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A test that starts a process of its own is `slow` without saying so."""
    for item in items:
        if (
            item.nodeid.removeprefix("tests/").startswith(_SLOW_PLACES)
            or _SLOW_FIXTURES.intersection(item.fixturenames)
            or _SLOW_NAMES.intersection(item.function.__code__.co_names)
        ):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def shared_server():
    """One real server for the tests that only call it. Each gives its models IDs of their own."""
    with Server() as server:
        yield server


@pytest.fixture
def local():
    """A client with an empty store, answering in process."""
    with beliefd_server.local_client() as client:
        yield client
