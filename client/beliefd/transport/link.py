"""Deadlines, retries with backoff, and round robin among the addresses that answer."""

import random
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Sequence
from math import inf
from time import monotonic
from typing import Any, cast

from beliefd.errors import BeliefdError, DeadlineExceededError, OverloadedError, UnavailableError
from beliefd.transport.base import Receiver, Transport, rpc_of
from beliefd.transport.failures import Cause, NoAnswerError
from beliefd.transport.tracing import in_span, is_tracing

CALL_TIMEOUT = 60.0
STREAM_TIMEOUT = 3_600.0
RETRIES = 6

_FIRST_PAUSE = 0.04
_LONGEST_PAUSE = 2.0
_LONGEST_TIMEOUT = 1e9  # seconds; gRPC treats a longer timeout as already expired


class Link:
    """A client's way to its servers. A timeout covers all attempts; None means the default."""

    exact = ""
    """Where it is pinned, the reference that it sends in place of the handle's."""
    awaits_pin = False
    """Whether it must see the next answer, to learn `exact`."""

    def __init__(
        self, transports: Sequence[Transport], timeout: float | None, retries: int
    ) -> None:
        self.transports = transports
        self.run = transports[0].run
        self._call_timeout = CALL_TIMEOUT if timeout is None else timeout
        self._stream_timeout = STREAM_TIMEOUT if timeout is None else timeout
        self._retries = retries
        self._turn = random.randrange(len(transports))
        self._missing: set[Transport] = set()

    def call(self, request: Any, timeout: float | None) -> Awaitable[Any]:
        """A unary RPC. The request's type says which."""
        rpc = rpc_of(request.__class__)
        call = self._with_retries(
            lambda transport, seconds: transport.call(rpc, request, seconds),
            self._call_timeout if timeout is None else timeout,
            _whatever_the_cause,
        )
        return in_span(rpc, call) if is_tracing() else call

    def call_now(self, request: Any, timeout: float | None) -> Any:
        """`call` for where nothing can be awaited. It blocks, in the asyncio client too."""
        link = self.blocking()
        return link.run(cast("Coroutine[Any, Any, Any]", link.call(request, timeout)))

    def blocking(self) -> "Link":
        """One to the same servers whose operations return their results, even under asyncio."""
        link = Link([each.blocking() for each in self.transports], None, self._retries)
        link._call_timeout, link._stream_timeout = self._call_timeout, self._stream_timeout
        return link

    async def stream(
        self,
        request_type: type,
        requests: Callable[[], Iterable[Any]],
        receive: Receiver,
        timeout: float | None,
    ) -> None:
        """Any RPC with a stream on either side; `receive` gets each response.

        `requests` is called once for each attempt. There is no retry after the first response,
        nor after the server died: streams carry files, the likeliest requests to have killed it.
        """
        rpc, answered = rpc_of(request_type), False

        def note(response: Any) -> None:
            nonlocal answered
            answered = True
            receive(response)

        call = self._with_retries(
            lambda transport, seconds: transport.stream(rpc, requests(), note, seconds),
            self._stream_timeout if timeout is None else timeout,
            may_retry=lambda cause: not answered and cause is not Cause.DIED,
        )
        await (in_span(rpc, call) if is_tracing() else call)

    async def close(self) -> None:
        for transport in self.transports:
            await transport.close()

    async def _with_retries(
        self,
        attempt: Callable[[Transport, float | None], Awaitable[Any]],
        timeout: float,
        may_retry: Callable[[Cause | None], bool],
    ) -> Any:
        """Tries each address in turn, and pauses only once all have failed.

        A request may be what kills or freezes its server, so none outlives two of them.
        """
        if not timeout > 0:
            raise no_time(timeout)
        deadline = monotonic() + timeout
        transports = self._answering() if self._missing else self.transports
        self._turn = turn = self._turn + 1
        failures = 0
        loss: BeliefdError | None = None
        while True:
            transport = transports[(turn + failures) % len(transports)]
            try:
                return await attempt(
                    transport, None if timeout == inf else min(timeout, _LONGEST_TIMEOUT)
                )
            except NoAnswerError as failure:
                cause, error = failure.cause, failure.error
                if len(self.transports) > 1:
                    self._missing.add(transport)
            except (OverloadedError, UnavailableError) as refusal:
                cause, error = None, refusal
            if cause in (Cause.DIED, Cause.SILENT):
                if loss is not None:
                    raise error
                loss = error
            failures += 1
            rounds, untried = divmod(failures, len(transports))
            pause = 0.0 if untried else _backoff(rounds)
            timeout = deadline - monotonic() - pause
            is_last = cause is Cause.LATE or timeout <= 0 or not may_retry(cause)
            if is_last or failures >= (self._retries + 1) * len(self.transports):
                raise loss if loss and cause is Cause.UNREACHABLE else error
            await transport.pause(pause)
            if not untried:
                transports = self._answering()

    def _answering(self) -> Sequence[Transport]:
        """Passes over those that gave no answer, until a health check of theirs gets one."""
        self._missing -= {each for each in tuple(self._missing) if each.is_back()}
        return [each for each in self.transports if each not in self._missing] or self.transports


def no_time(timeout: float) -> DeadlineExceededError:
    return DeadlineExceededError(f"a timeout of {timeout} seconds leaves no time")


def _whatever_the_cause(_: Cause | None) -> bool:
    return True


def _backoff(rounds: int) -> float:
    """With jitter, so that callers who were refused together do not return together."""
    return min(_FIRST_PAUSE * 2.0 ** min(rounds - 1, 16), _LONGEST_PAUSE) * random.uniform(0.5, 1)
