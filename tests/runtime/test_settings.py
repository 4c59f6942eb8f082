"""Flags and variables, as far as `serve` gets before it opens a port."""

import socket
import sys
from dataclasses import fields
from pathlib import Path
from threading import Timer

import pytest

from beliefd_server.cli import main
from beliefd_server.resources.machine import default_budgets
from beliefd_server.runtime.addresses import Address, claim
from beliefd_server.runtime.process import serve as runtime
from beliefd_server.runtime.process import spawning
from beliefd_server.runtime.settings import Settings

A_FILE = __file__


@pytest.fixture
def read(monkeypatch, capsys):
    """The settings that a command line gives, or else its complaint."""
    served = []
    monkeypatch.setattr(runtime, "serve", lambda settings, *_: served.append(settings))
    monkeypatch.setattr(spawning, "exit_now", sys.exit)

    def run(*arguments, **variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        with pytest.raises(SystemExit) as ending:
            main(["serve", *arguments])
        return capsys.readouterr().err if ending.value.code else served.pop()

    return run


def test_the_defaults_stay_on_loopback(read):
    settings = read()
    assert settings == Settings()
    assert (str(settings.listen), settings.budgets) == ("127.0.0.1:50051", default_budgets())
    assert str(settings.metrics_listen) == "127.0.0.1:9464"


def test_a_variable_stands_in_for_a_flag_and_yields_to_it(read):
    settings = read("--workers", "3", BELIEFD_WORKERS="5", BELIEFD_DRAIN_DELAY="2.5s")
    assert (settings.workers, settings.drain_delay) == (3, 2.5)
    settings = read("--data-dir", "here", BELIEFD_REDIS_URL="redis://127.0.0.1")
    assert (settings.data_dir, settings.redis_url) == (Path("here"), None)


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("2GiB", 2**31),
        ("512Mi", 2**29),
        ("1.5 GB", 1_500_000_000),
        ("64mib", 2**26),
        ("4096", 4096),
    ],
)
def test_sizes(read, text, size):
    assert read("--query-memory", text).query_memory == size


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--query-memory", "lots"], "is not a size"),
        (["--query-memory", "512"], "add a unit"),
        (["--default-deadline", "nan"], "not a number of seconds"),
        (["--default-deadline", "0"], "must be above 0"),
        (["--listen", "50051"], "is not HOST:PORT"),
        (["--listen", "::1:50051"], "is not HOST:PORT"),
        (["--listen", "localhost:65536"], "is not HOST:PORT"),
        (["--workers", "0"], "--workers"),
        (["--tokens-file", "/no/such/file"], "does not exist"),
        (["--tls-cert", A_FILE], "go together"),
        (["--tls-client-ca", A_FILE], "needs --tls-cert"),
        (["--data-dir", "here", "--redis-url", "redis://127.0.0.1"], "two stores"),
    ],
)
def test_bad_settings_are_named(read, arguments, complaint):
    assert complaint in read(*arguments)


@pytest.mark.parametrize("address", ["0.0.0.0:50051", "[::]:50051", "0:50051"])
def test_beyond_loopback_needs_tokens_client_certificates_or_consent(read, address):
    tls = ("--tls-cert", A_FILE, "--tls-key", A_FILE)
    assert "--insecure" in read("--listen", address)
    assert "--insecure" in read("--listen", address, *tls)
    for guard in (("--insecure",), ("--tokens-file", A_FILE), (*tls, "--tls-client-ca", A_FILE)):
        assert str(read("--listen", address, *guard).listen) == address


@pytest.mark.parametrize("address", ["localhost:1", "127.0.0.2:1", "[::1]:1"])
def test_loopback_needs_no_guard(read, address):
    assert str(read("--listen", address).listen) == address


def test_port_zero_becomes_one_free_port():
    with claim(Address("localhost", 0)) as addresses:
        (port,) = {address.port for address in addresses}
    assert port > 0


def test_a_port_that_is_being_released_is_waited_for():
    with socket.create_server(("127.0.0.1", 0)) as dying:
        address = Address(*dying.getsockname())
        Timer(0.1, dying.close).start()
        with claim(address) as addresses:
            assert addresses == [address]


def test_the_manual_lists_every_setting():
    manual = (Path(__file__).parents[2] / "docs/operations.md").read_text(encoding="utf-8")
    flags = [field.name.replace("_", "-") for field in fields(Settings)]
    assert [flag for flag in flags if f"-{flag}`" not in manual] == []
