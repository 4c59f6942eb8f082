"""The server's settings. Each is a flag of `beliefd serve` and a `BELIEFD_*` variable."""

import re
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import typer

from beliefd_server.resources import machine
from beliefd_server.runtime.addresses import Address
from beliefd_server.runtime.errors import StartupError

_SIZE = re.compile(r"(\d+(?:\.\d+)?) ?(?:([KMGT])(i)?)?B?", re.IGNORECASE)
_ORIGIN = re.compile(r"https?://[a-z0-9.:\[\]-]+")
_GRPC = Address("127.0.0.1", 50051)
_METRICS = Address("127.0.0.1", 9464)
_SMALLEST_BUDGET = 2**10
_LONGEST_SECONDS = 365 * 24 * 3600


class LogLevel(StrEnum):
    DEBUG = "debug"
    INFO = "info"
    WARNING = "warning"
    ERROR = "error"


class LogFormat(StrEnum):
    AUTO = "auto"
    JSON = "json"
    TEXT = "text"


def parse_size(text: str) -> int:
    """Bytes in "512MiB", "2Gi", "1.5GB" or "1000000"; the i makes a unit binary."""
    match = _SIZE.fullmatch(text.strip())
    if not match:
        raise typer.BadParameter(f"{text!r} is not a size, such as 512MiB or 2GiB")
    number, prefix, binary = match.groups()
    power = "KMGT".index(prefix.upper()) + 1 if prefix else 0
    size = int(float(number) * (1024 if binary else 1000) ** power)
    if size < _SMALLEST_BUDGET:
        raise typer.BadParameter(f"{text!r} is only {size} bytes; add a unit, as in 512MiB")
    return size


def _parse_seconds(text: str) -> float:
    match = re.fullmatch(r"(\d*\.?\d+) ?s?", text.strip())
    if not match or float(match[1]) > _LONGEST_SECONDS:
        raise typer.BadParameter(f"{text!r} is not a number of seconds between 0 and a year")
    return float(match[1])


def _parse_address(text: str) -> Address:
    try:
        return Address.parse(text)
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None


def _address(help: str) -> Any:
    return typer.Option(
        parser=lambda text: _parse_address(str(text)), metavar="HOST:PORT", help=help
    )


def _size(help: str) -> Any:
    return typer.Option(parser=lambda text: parse_size(str(text)), metavar="SIZE", help=help)


def _seconds(help: str) -> Any:
    return typer.Option(parser=lambda text: _parse_seconds(str(text)), metavar="SECONDS", help=help)


def _file(help: str) -> Any:
    return typer.Option(exists=True, dir_okay=False, metavar="FILE", help=help)


@dataclass(frozen=True)
class Settings:
    listen: Annotated[Address, _address("Where to serve gRPC.")] = _GRPC
    http_listen: Annotated[
        Address | None, _address("Where to serve HTTP and the explorer. Unset: nowhere.")
    ] = None
    http_origins: Annotated[
        str, typer.Option(metavar="URL,...", help="Other sites whose pages may call over HTTP.")
    ] = ""
    metrics_listen: Annotated[Address, _address("Where to serve /metrics, /healthz, /readyz.")] = (
        _METRICS
    )
    workers: Annotated[int, typer.Option(min=1, help="Processes that share the port.")] = 1

    data_dir: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Keep models here, in SQLite. Unset: your data folder."),
    ] = None
    redis_url: Annotated[
        str | None, typer.Option(metavar="URL", help="Keep models in Redis, shared by replicas.")
    ] = field(default=None, repr=False)
    allow_volatile_store: Annotated[
        bool,
        typer.Option("--allow-volatile-store", help="Accept a Redis that may lose models."),
    ] = False
    assume_durable_store: Annotated[
        bool,
        typer.Option(
            "--assume-durable-store", help="Vouch for a managed Redis; still refuse eviction."
        ),
    ] = False

    query_memory: Annotated[
        int | None,
        _size("For all of a worker's running calls. Unset: 2GiB, if the container has it."),
    ] = None
    model_memory: Annotated[
        int | None,
        _size("For each worker's cache of models. Unset: 1GiB, if the container has it."),
    ] = None
    cores: Annotated[
        int | None, typer.Option(min=1, help="That a worker computes on. Unset: all it may use.")
    ] = None
    max_streams: Annotated[
        int, typer.Option(min=1, help="Batches at once in a worker; likewise uploads.")
    ] = 32
    default_deadline: Annotated[float, _seconds("For a unary call that sets none.")] = 30
    stream_deadline: Annotated[float, _seconds("For a streaming call that sets none.")] = 3600
    stall_timeout: Annotated[float, _seconds("How long a caller may keep a call waiting.")] = 60
    max_connection_age: Annotated[
        float, _seconds("Then callers reconnect, and so find new replicas; 0 for never.")
    ] = 60
    drain_delay: Annotated[float, _seconds("After SIGTERM, keep taking calls this long.")] = 0
    drain_timeout: Annotated[float, _seconds("Then let running calls go on this long.")] = 25

    order_search_seconds: Annotated[
        float, _seconds("Background search for a better order, per graph; 0 for none.")
    ] = 2
    precompile: Annotated[
        bool, typer.Option(help="Compile the less common kernels in the background.")
    ] = True

    tls_cert: Annotated[Path | None, _file("The server's certificate chain, as PEM.")] = None
    tls_key: Annotated[Path | None, _file("Its private key, as PEM.")] = None
    tls_client_ca: Annotated[
        Path | None, _file("Require client certificates that this authority signed.")
    ] = None
    tokens_file: Annotated[
        Path | None, _file("Require bearer tokens: lines of `query TOKEN` or `admin TOKEN`.")
    ] = None
    insecure: Annotated[
        bool, typer.Option("--insecure", help="Let anyone in, even beyond loopback.")
    ] = False

    log_level: Annotated[LogLevel, typer.Option(case_sensitive=False)] = LogLevel.INFO
    log_format: Annotated[
        LogFormat, typer.Option(case_sensitive=False, help="auto: text on a terminal, else JSON.")
    ] = LogFormat.AUTO

    @cached_property
    def budgets(self) -> machine.Budgets:
        default = machine.default_budgets(self.workers)
        return machine.Budgets(
            self.query_memory or default.query, self.model_memory or default.model
        )

    @cached_property
    def usable_cores(self) -> int:
        return self.cores or machine.usable_cores()

    @property
    def exposed(self) -> Address | None:
        """An address for calls that is beyond loopback, if there is one."""
        addresses = filter(None, (self.listen, self.http_listen))
        return next((address for address in addresses if not address.is_loopback()), None)

    @property
    def origins(self) -> list[str]:
        return [each.rstrip("/") for each in self.http_origins.lower().replace(",", " ").split()]

    @property
    def http_url(self) -> str | None:
        scheme = "https" if self.tls_cert else "http"
        return f"{scheme}://{self.http_listen}/" if self.http_listen else None

    def __post_init__(self) -> None:
        if self.data_dir and self.redis_url is not None:
            raise StartupError("--data-dir and --redis-url name two stores; give one")
        if bool(self.tls_cert) != bool(self.tls_key):
            raise StartupError("--tls-cert and --tls-key go together")
        if self.tls_client_ca and not self.tls_cert:
            raise StartupError("--tls-client-ca needs --tls-cert and --tls-key")
        if not (self.default_deadline and self.stream_deadline and self.stall_timeout):
            raise StartupError(
                "--default-deadline, --stream-deadline and --stall-timeout must be above 0"
            )
        if not all(map(_ORIGIN.fullmatch, self.origins)):
            raise StartupError("--http-origins takes origins such as https://app.example:8443")
        is_guarded = self.tokens_file or self.tls_client_ca
        if self.exposed and not (is_guarded or self.insecure):
            raise StartupError(
                f"on {self.exposed}, anyone who can reach this machine could read, replace and "
                "delete models; give --tokens-file or --tls-client-ca, or accept that with "
                "--insecure"
            )
