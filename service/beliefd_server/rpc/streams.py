"""Reading a stream of requests."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, TypeVar

from beliefd.errors import DeadlineExceededError, InvalidQueryError
from beliefd_server.resources.job import Job

_Message = TypeVar("_Message", bound=Any)


def peek(messages: Iterable[_Message]) -> tuple[_Message, Iterator[_Message]]:
    """The first message, and all of them from the first on."""
    rest = iter(messages)
    if (first := next(rest, None)) is None:
        raise InvalidQueryError("the stream has no message")
    return first, chain([first], rest)


def whole(pieces: Iterable[_Message], job: Job) -> Iterator[_Message]:
    """Raises if the pieces stop though one announced `more`: gRPC can hide a cancellation."""
    more = False
    for piece in pieces:
        job.check()
        more = piece.more
        yield piece
    if more:
        raise DeadlineExceededError("the stream ended before its last piece")
