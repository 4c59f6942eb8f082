"""Deadlines, retries with backoff, and round robin among addresses."""

import random
from collections.abc import Awaitable, Callable, Iterable, Sequence
from math import inf
from time import monotonic
from typing import Any

from beliefd.errors import DeadlineExceededError, OverloadedError, UnavailableError
from beliefd.transport.base import Receiver, Transport, rpc_of

CALL_TIMEOUT = 60.0
STREAM_TIMEOUT = 3_600.0
RETRIES = 6

_FIRST_PAUSE = 0.04
_LONGEST_PAUSE = 2.0
_LONGEST_TIMEOUT = 1e9  # seconds; gRPC treats a longer timeout as already expired


class Link:
    """A client's way to its servers. A timeout covers all attempts; None means the default."""

    def __init__(
        self, transports: Sequence[Transport], timeout: float | None, retries: int
    ) -> None:
        self.transports = transports
        self.run = transports[0].run
        self._call_timeout = CALL_TIMEOUT if timeout is None else timeout
        self._stream_timeout = STREAM_TIMEOUT if timeout is None else timeout
        self._retries = retries
        self._turn = random.randrange(len(transports))

    def call(self, request: Any, timeout: float | None) -> Awaitable[Any]:
        """A unary RPC. The request's type says which."""
        rpc = rpc_of(request.__class__)
        return self._with_retries(
            lambda transport, seconds: transport.call(rpc, request, seconds),
            self._call_timeout if timeout is None else timeout,
        )

    async def stream(
        self,
        request_type: type,
        requests: Callable[[], Iterable[Any]],
        receive: Receiver,
        timeout: float | None,
    ) -> None:
        """Any RPC with a stream on either side; `receive` gets each response.

        `requests` is called once for each attempt. There is no retry after the first response.
        """
        rpc, answered = rpc_of(request_type), False

        def note(response: Any) -> None:
            nonlocal answered
            answered = True
            receive(response)

        await self._with_retries(
            lambda transport, seconds: transport.stream(rpc, requests(), note, seconds),
            self._stream_timeout if timeout is None else timeout,
            may_retry=lambda: not answered,
        )

    async def close(self) -> None:
        for transport in self.transports:
            await transport.close()

    async def _with_retries(
        self,
        attempt: Callable[[Transport, float | None], Awaitable[Any]],
        timeout: float,
        may_retry: Callable[[], bool] = lambda: True,
    ) -> Any:
        """Tries each address in turn, and pauses only once all have failed."""
        if not timeout > 0:
            raise DeadlineExceededError(f"a timeout of {timeout} seconds leaves no time")
        deadline = monotonic() + timeout
        self._turn = turn = self._turn + 1
        failures = 0
        while True:
            transport = self.transports[(turn + failures) % len(self.transports)]
            try:
                return await attempt(
                    transport, None if timeout == inf else min(timeout, _LONGEST_TIMEOUT)
                )
            except (OverloadedError, UnavailableError):
                failures += 1
                rounds, untried = divmod(failures, len(self.transports))
                pause = 0.0 if untried else _backoff(rounds)
                timeout = deadline - monotonic() - pause
                if rounds > self._retries or timeout <= 0 or not may_retry():
                    raise
            await transport.pause(pause)


def _backoff(rounds: int) -> float:
    """With jitter, so that callers who were refused together do not return together."""
    return min(_FIRST_PAUSE * 2.0 ** min(rounds - 1, 16), _LONGEST_PAUSE) * random.uniform(0.5, 1)
