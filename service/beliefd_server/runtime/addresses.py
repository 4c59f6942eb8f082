"""Addresses to listen on, and making sure that no other server has them."""

import errno
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from ipaddress import ip_address
from typing import Self

from beliefd_server.runtime.errors import StartupError

# "localhost" may name ::1 on a machine that has no IPv6.
_NO_SUCH_INTERFACE = (errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT)
# The workers of a server that was just killed take a moment to let go of its port.
_RELEASE_SECONDS = 2.0


@dataclass(frozen=True)
class Address:
    host: str
    port: int

    @classmethod
    def parse(cls, text: str) -> Self:
        host, _, port = text.strip().rpartition(":")
        is_bracketed = host.startswith("[") and host.endswith("]")
        if host and (is_bracketed or ":" not in host) and port.isdecimal() and int(port) < 2**16:
            return cls(host[1:-1] if is_bracketed else host, int(port))
        raise ValueError(f"{text!r} is not HOST:PORT, as in 127.0.0.1:50051 or [::1]:50051")

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    def resolve(self) -> list[Self]:
        """The numeric addresses that the host stands for."""
        try:
            found = socket.getaddrinfo(self.host, self.port, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError):
            raise StartupError(f"cannot listen on {self}: no such host") from None
        hosts = dict.fromkeys(str(address[0]) for *_, address in found)
        return [replace(self, host=host) for host in hosts]

    def is_loopback(self) -> bool:
        return all(ip_address(each.host).is_loopback for each in self.resolve())

    @property
    def family(self) -> socket.AddressFamily:
        """Of a numeric address."""
        return socket.AF_INET6 if ":" in self.host else socket.AF_INET


def cannot_listen(address: Address, flag: str, error: OSError) -> StartupError:
    cause = "another server is using it" if error.errno == errno.EADDRINUSE else error.strerror
    return StartupError(f"cannot listen on {address}: {cause}; choose another with {flag}")


@contextmanager
def claim(address: Address, flag: str = "--listen") -> Iterator[list[Address]]:
    """The numeric addresses to listen on, with port 0 replaced by a free one.

    Workers share their port by SO_REUSEPORT, which would let a second server share it unnoticed.
    A plain bind finds one that is listening, and a reservation finds one that is still starting.
    """
    give_up = time.monotonic() + _RELEASE_SECONDS
    while True:
        with ExitStack() as reservations:
            try:
                claimed = _probe_all(address)
                for each in claimed if sys.platform == "linux" else ():
                    # An abstract name has the scope of a port, and vanishes with its process.
                    name = reservations.enter_context(socket.socket(socket.AF_UNIX))
                    name.bind(f"\0beliefd {each}")
            except OSError as error:
                if error.errno != errno.EADDRINUSE or time.monotonic() > give_up:
                    raise cannot_listen(address, flag, error) from None
            else:
                yield claimed
                return
        time.sleep(0.05)


def listening_sockets(address: Address, is_shared: bool) -> list[socket.socket]:
    """For an address that has been claimed. Workers share it."""
    sockets = []
    for each in address.resolve():
        try:
            sockets.append(
                socket.create_server(
                    (each.host, each.port),
                    family=each.family,
                    reuse_port=is_shared,
                    dualstack_ipv6=each.host == "::",
                )
            )
        except OSError as error:
            if error.errno not in _NO_SUCH_INTERFACE:
                raise cannot_listen(address, "--http-listen", error) from None
    return sockets


def _probe_all(address: Address) -> list[Address]:
    free: list[Address] = []
    for candidate in address.resolve():
        try:
            free.append(_probe(replace(candidate, port=free[0].port) if free else candidate))
        except OSError as error:
            if error.errno not in _NO_SUCH_INTERFACE:
                raise
    if not free:
        raise OSError(errno.EADDRNOTAVAIL, "it is not an address of this machine")
    return free


def _probe(address: Address) -> Address:
    with socket.socket(address.family) as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        probe.bind((address.host, address.port))
        return replace(address, port=probe.getsockname()[1])
