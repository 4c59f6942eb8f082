"""The two clients. They differ only in their transport."""

from collections.abc import Sequence
from typing import Self

from beliefd.calls.classifiers import ClassifierCalls
from beliefd.calls.comparing import ComparingCalls
from beliefd.calls.models import RegistryCalls
from beliefd.calls.operation import Awaiting, Blocking, Mode, operation
from beliefd.calls.sequence_learning import SequenceLearningCalls
from beliefd.transport.awaiting import AsyncioTransport
from beliefd.transport.base import Transport
from beliefd.transport.blocking import BlockingTransport
from beliefd.transport.endpoint import Endpoint, Pem, endpoints, tls_settings
from beliefd.transport.link import RETRIES, Link


class _Client(
    ClassifierCalls[Mode], ComparingCalls[Mode], RegistryCalls[Mode], SequenceLearningCalls[Mode]
):
    def __init__(
        self,
        address: str | Sequence[str] | None = None,
        *,
        token: str | None = None,
        tls: bool | None = None,
        ca: Pem | None = None,
        cert: Pem | None = None,
        key: Pem | None = None,
        timeout: float | None = None,
        retries: int = RETRIES,
    ) -> None:
        """Connects on first use.

        Args:
            address: "host:port", or several. Calls take turns among them, and among the addresses
                of each name. Defaults to BELIEFD_ADDRESS, and then to "localhost:50051".
            token: A bearer token. Defaults to BELIEFD_TOKEN.
            tls: Whether to use TLS; implied by `ca` or `cert`.
            ca: The authority that signed the server's certificate, as a PEM file's path or bytes.
            cert: This client's certificate, for mutual TLS.
            key: That certificate's private key.
            timeout: Seconds for each call, retries included. Defaults to a minute, and to an hour
                for calls that stream models or rows.
            retries: How often to try again while the server is overloaded or out of reach.
        """
        servers = endpoints(address, token, tls_settings(tls, ca, cert, key))
        self._link = Link([self._transport(server) for server in servers], timeout, retries)

    @classmethod
    def over(cls, link: Link) -> Self:
        """A client over another transport than gRPC, such as the in-process one."""
        client = cls.__new__(cls)
        client._link = link
        return client

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {', '.join(map(repr, self._link.transports))}>"

    @operation
    async def close(self) -> None:
        """Drops the connections. A later call would connect again."""
        await self._link.close()

    def _transport(self, server: Endpoint) -> Transport:
        raise NotImplementedError


class Client(_Client[Blocking]):
    """Talks to a beliefd server. Threads can share it, and it survives forking and pickling."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _transport(self, server: Endpoint) -> Transport:
        return BlockingTransport(server)


class AsyncClient(_Client[Awaiting]):
    """`Client` for asyncio: the same methods, awaited. Cancelling one stops the server's work."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def _transport(self, server: Endpoint) -> Transport:
        return AsyncioTransport(server)
