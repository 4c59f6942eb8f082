"""Where a server is, and how to prove who is calling."""

import json
import os
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import grpc

from beliefd.errors import AccessDeniedError
from beliefd.transport.base import Metadata

DEFAULT_ADDRESS = "localhost:50051"

Pem = str | os.PathLike[str] | bytes

_PING_TIMEOUT_MS = 3_500
_PATIENT_PING_TIMEOUT_MS = 120_000
_OPTIONS = (
    ("grpc.service_config", json.dumps({"loadBalancingConfig": [{"round_robin": {}}]})),
    # Otherwise all of a process's clients share one connection, and so one worker.
    ("grpc.use_local_subchannel_pool", 1),
    # An answer is as large as the question made it; the server has the limits.
    ("grpc.max_receive_message_length", -1),
    # Both cost time on every call, and the link does its own retries.
    ("grpc.enable_retries", 0),
    ("grpc.enable_channelz", 0),
    # A bundle's answers are read by its own thread, without a second that polls for it.
    ("SingleThreadedUnaryStream", 1),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1_000),
    ("grpc.dns_min_time_between_resolutions_ms", 1_000),
    # With the ping's timeout, a silent server is given up within 9 s. It allows a ping every 5 s.
    ("grpc.keepalive_time_ms", 5_500),
    ("grpc.keepalive_permit_without_calls", 1),
    ("grpc.http2.max_pings_without_data", 0),
    # Despite its name, the time allowed for connecting. A frozen server's kernel still accepts.
    ("grpc.min_reconnect_backoff_ms", 5_000),
)
_THIS_MACHINE = re.compile(
    r"""
    (dns:(//[^/]*/)? | ipv[46]:)?
    (([\w.-]+\.)?localhost\.? | 127(\.\d+){3} | 0\.0\.0\.0 | \[::1?\] | \[::ffff:127[\d.]+\])
    (:\d+)?(,.*)?
    """,
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(frozen=True)
class Tls:
    """In PEM. With no `ca`, the usual public authorities are trusted."""

    ca: bytes | None
    key: bytes | None = field(repr=False)
    cert: bytes | None


@dataclass(frozen=True)
class Endpoint:
    address: str
    tls: Tls | None
    metadata: Metadata = field(repr=False)

    may_be_tunnel: bool = False
    """The client's only address, and on this machine: perhaps ssh's or `kubectl port-forward`'s.

    There a ping can wait for seconds behind a stream's data, and no replica is to be passed over.
    """

    def open(self, *, patient: bool = False) -> grpc.Channel:
        ping_timeout = _PATIENT_PING_TIMEOUT_MS if patient else _PING_TIMEOUT_MS
        # gRPC would ask `https_proxy` for localhost too, which there is another machine.
        options = (
            *_OPTIONS,
            ("grpc.enable_http_proxy", int(not _THIS_MACHINE.fullmatch(self.address))),
            ("grpc.keepalive_timeout_ms", ping_timeout),
            ("grpc.http2.ping_timeout_ms", ping_timeout),
        )
        if self.tls is None:
            return grpc.insecure_channel(self.address, options)
        credentials = grpc.ssl_channel_credentials(self.tls.ca, self.tls.key, self.tls.cert)
        return grpc.secure_channel(self.address, credentials, options)


def endpoints(
    address: str | Sequence[str] | None, token: str | None, tls: Tls | None
) -> list[Endpoint]:
    if address is None:
        address = os.environ.get("BELIEFD_ADDRESS") or DEFAULT_ADDRESS
    listed = address.split(",") if isinstance(address, str) else address
    is_text = isinstance(listed, Collection) and all(isinstance(each, str) for each in listed)
    addresses = [each.strip() for each in listed if each.strip()] if is_text else []
    if not addresses or any(each.startswith(("http://", "https://")) for each in addresses):
        raise ValueError(f"an address is host:port, such as {DEFAULT_ADDRESS!r}; got {address!r}")
    metadata = _authorization(os.environ.get("BELIEFD_TOKEN", "") if token is None else token)
    everyone = ",".join(addresses)
    may_be_tunnel = "," not in everyone and bool(_THIS_MACHINE.fullmatch(everyone))
    return [Endpoint(each, tls, metadata, may_be_tunnel) for each in addresses]


def tls_settings(tls: bool | None, ca: Pem | None, cert: Pem | None, key: Pem | None) -> Tls | None:
    if (cert is None) != (key is None):
        raise ValueError("mutual TLS needs both cert= and key=")
    implied = ca is not None or cert is not None
    if implied and tls is False:
        raise ValueError("ca=, cert= and key= need TLS, but tls=False")
    return Tls(_read(ca), _read(key), _read(cert)) if tls or implied else None


def _read(pem: Pem | None) -> bytes | None:
    return pem if pem is None or isinstance(pem, bytes) else Path(pem).read_bytes()


def _authorization(token: str) -> Metadata:
    token = token.strip()
    # gRPC would refuse it too, but with the token in the message.
    if not re.fullmatch(r"[ -~]*", token):
        raise AccessDeniedError("a token must be printable ASCII on one line")
    return (("authorization", f"Bearer {token}"),) if token else None
