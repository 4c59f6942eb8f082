"""Why a server gave no answer. That decides what the user is told, and whether to try again."""

import re
from enum import Enum, auto
from typing import Any

import grpc

from beliefd.encoding.status import from_failure
from beliefd.errors import BeliefdError, DeadlineExceededError, UnavailableError

# gRPC has one status for all of these, and tells them apart in its message alone.
_NEVER_CONNECTED = re.compile("failed to connect|all backends failing|resolving|DNS", re.I)
_SILENT = re.compile("ping timeout|keepalive", re.I)
_BROKEN = re.compile("socket closed|connection reset|broken pipe|recvmsg|sendmsg|end of tcp", re.I)


class Cause(Enum):
    UNREACHABLE = auto()
    """No server took the call."""
    DIED = auto()
    """The connection broke during the call, which may be what killed the server."""
    SILENT = auto()
    """The server stopped answering pings during the call."""
    LATE = auto()
    """The deadline passed."""


class NoAnswerError(Exception):
    """From a transport to its link, which tries again or raises `error`."""

    def __init__(self, cause: Cause, error: BeliefdError) -> None:
        super().__init__(cause, error)
        self.cause = cause
        self.error = error


def diagnose(failure: Any, address: str, has_answered: bool) -> BeliefdError | NoAnswerError:
    """The exception for a failed gRPC call: the server's own refusal, or why none came."""
    error = from_failure(failure, address)
    if failure.trailing_metadata():
        return error
    if isinstance(error, DeadlineExceededError):
        return NoAnswerError(Cause.LATE, error)
    if failure.code() is not grpc.StatusCode.UNAVAILABLE:
        return error
    message = failure.details() or ""
    cause = _cause(message)
    if cause is Cause.DIED:
        news = "went away during the call; see its log, as the request itself may be the cause"
    elif cause is Cause.SILENT:
        news = "went away during the call: it stopped answering, and is frozen or cut off"
    elif has_answered:
        news = "went away: it answered earlier, and cannot be reached now"
    else:
        return NoAnswerError(cause, error)
    return NoAnswerError(
        cause, UnavailableError(f"beliefd at {address} {news}. gRPC says: {message}")
    )


def _cause(message: str) -> Cause:
    if _NEVER_CONNECTED.search(message):
        return Cause.UNREACHABLE
    if _SILENT.search(message):
        return Cause.SILENT
    return Cause.DIED if _BROKEN.search(message) else Cause.UNREACHABLE
