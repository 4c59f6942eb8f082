"""Writing a method once for the blocking client and the asyncio one.

A method is an `async def` that awaits only `self._link`. The asyncio client returns the coroutine
for its caller to await. The blocking client's transport blocks and never suspends, so that client
runs the coroutine to its end with one `send`, and needs no event loop.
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


class OperationProperty(Protocol[Result]):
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


def operation_property(
    method: Callable[[Any], Coroutine[Any, Any, Result]],
) -> OperationProperty[Result]:
    """An operation that reads as an attribute."""
    return cast("OperationProperty[Result]", property(cast("Any", operation(method))))
