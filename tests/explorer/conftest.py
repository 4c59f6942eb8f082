import pytest

from tests.browser import HAS_BROWSER, Explorer, chromium
from tests.explorer import models
from tests.servers import Server, free_port

_PATIENCE_MS = 60_000  # a first call may have a kernel to compile


@pytest.fixture(scope="session")
def site():
    """A server with HTTP, and with the examples and our own models."""
    address = f"127.0.0.1:{free_port()}"
    with Server("--examples", "--http-listen", address) as server, server.client() as client:
        for make in models.SERVED:
            client.register(make.__name__, make())
        server.url = f"http://{address}/"
        yield server


@pytest.fixture
def client(site):
    with site.client() as client:
        yield client


@pytest.fixture(scope="module")
def browser():
    if not HAS_BROWSER:
        pytest.skip("needs Playwright, and chromium on PATH")
    with chromium() as browser:
        yield browser


@pytest.fixture
def explorer(browser, site):
    """Fails its test if a script throws, the policy is broken, or another site is asked."""
    page, faults = browser.new_page(), []
    explorer = Explorer(page, site.url)
    page.set_default_timeout(_PATIENCE_MS)
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)
    page.on("console", lambda it: "Security Policy" in it.text and faults.append(it.text))
    page.on("request", lambda it: "://127.0.0.1:" in it.url or faults.append(it.url))
    yield explorer
    page.close()
    assert not faults
