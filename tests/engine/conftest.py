import pytest

from tests.engine.routes import Routes


@pytest.fixture
def routes(monkeypatch):
    return Routes(monkeypatch)
