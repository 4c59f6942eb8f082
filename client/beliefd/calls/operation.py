"""Writing a method once for the blocking client and the asyncio one.

A method is an `async def` that awaits nothing but its link. The asyncio client hands the coroutine
to its caller. The blocking client's link never suspends, so one `send` runs it to its end.
"""

from collections.abc import Callable, Coroutine
from functools import wraps
from typing import Any, Concatenate, Generic, ParamSpec, Protocol, TypeVar, cast, overload

from beliefd.transport.link import Link


class Blocking:
    """For type checkers: operations return their results."""


class Awaiting:
    """For type checkers: operations return coroutines."""


Mode = TypeVar("Mode")
Parameters = ParamSpec("Parameters")
Result = TypeVar("Result", covariant=True)


class Caller(Generic[Mode]):
    """Anything with operations: a client, or a handle on a model."""

    _link: Link


class ModelCaller(Caller[Mode]):
    reference: str
    """How requests name the model: "id", "id@version" or "id@label"."""


class Operation(Protocol[Parameters, Result]):
    @overload
    def __get__(self, caller: Caller[Blocking], owner: type) -> Callable[Parameters, Result]: ...

    @overload
    def __get__(
        self, caller: Caller[Awaiting], owner: type
    ) -> Callable[Parameters, Coroutine[Any, Any, Result]]: ...


class Fetched(Protocol[Result]):
    @overload
    def __get__(self, caller: Caller[Blocking], owner: type) -> Result: ...

    @overload
    def __get__(self, caller: Caller[Awaiting], owner: type) -> Coroutine[Any, Any, Result]: ...


def operation(
    method: Callable[Concatenate[Any, Parameters], Coroutine[Any, Any, Result]],
) -> Operation[Parameters, Result]:
    @wraps(method)
    def run(self: Caller[Any], /, *args: Any, **kwargs: Any) -> Any:
        return self._link.run(method(self, *args, **kwargs))

    return cast("Operation[Parameters, Result]", run)


def fetched(method: Callable[[Any], Coroutine[Any, Any, Result]]) -> Fetched[Result]:
    """An operation that reads as an attribute."""
    return cast("Fetched[Result]", property(cast("Any", operation(method))))
