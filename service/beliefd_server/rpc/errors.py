"""The one map from beliefd's errors to gRPC statuses."""

from typing import Any, NamedTuple

import grpc
from google.rpc import error_details_pb2, status_pb2

from beliefd import errors
from beliefd.encoding.status import DETAILS_KEY, DOMAIN, findings_metadata, reason_of
from beliefd.v1.inference_pb2 import QueryError


class UnauthenticatedError(errors.AccessDeniedError):
    """The call has no valid token."""


class CancelledError(errors.DeadlineExceededError):
    """The caller has gone."""


_CODES = {
    UnauthenticatedError: grpc.StatusCode.UNAUTHENTICATED,
    CancelledError: grpc.StatusCode.CANCELLED,
    errors.ModelNotFoundError: grpc.StatusCode.NOT_FOUND,
    errors.InvalidModelError: grpc.StatusCode.INVALID_ARGUMENT,
    errors.InvalidQueryError: grpc.StatusCode.INVALID_ARGUMENT,
    errors.ImpossibleEvidenceError: grpc.StatusCode.FAILED_PRECONDITION,
    errors.NotIdentifiableError: grpc.StatusCode.FAILED_PRECONDITION,
    errors.ConflictError: grpc.StatusCode.ABORTED,
    errors.QueryTooLargeError: grpc.StatusCode.RESOURCE_EXHAUSTED,
    errors.OverloadedError: grpc.StatusCode.UNAVAILABLE,
    errors.UnavailableError: grpc.StatusCode.UNAVAILABLE,
    errors.DeadlineExceededError: grpc.StatusCode.DEADLINE_EXCEEDED,
    errors.AccessDeniedError: grpc.StatusCode.PERMISSION_DENIED,
}

# gRPC starts to drop trailers at 8 KiB, and counts a message twice: as text and in the details.
_MESSAGE_BYTES = 1_400
_FINDINGS_BYTES = 1_800


class Status(NamedTuple):
    """What `ServicerContext.abort_with_status` takes."""

    code: grpc.StatusCode
    details: str
    trailing_metadata: tuple[tuple[str, bytes], ...]


def code_of(error: errors.BeliefdError) -> grpc.StatusCode:
    """A bare BeliefdError is INTERNAL."""
    return next(
        (_CODES[each] for each in type(error).__mro__ if each in _CODES), grpc.StatusCode.INTERNAL
    )


def to_status(error: errors.BeliefdError) -> Status:
    """The status of an error, with its ErrorInfo."""
    code = code_of(error)
    message = _shorten(str(error))
    details = status_pb2.Status(code=code.value[0], message=message)
    details.details.add().Pack(error_info(error))
    return Status(code, message, ((DETAILS_KEY, details.SerializeToString()),))


def error_info(error: errors.BeliefdError) -> Any:
    """The google.rpc.ErrorInfo that names the error's class."""
    info = error_details_pb2.ErrorInfo(reason=reason_of(error), domain=DOMAIN)
    if isinstance(error, errors.ImpossibleEvidenceError):
        info.metadata.update(findings_metadata(error.findings, _FINDINGS_BYTES))
    return info


def query_error(error: errors.BeliefdError) -> QueryError:
    """The same, for one query among many."""
    return QueryError(
        reason=reason_of(error),
        message=_shorten(str(error)),
        findings=error.findings if isinstance(error, errors.ImpossibleEvidenceError) else (),
        code=code_of(error).value[0],
    )


def _shorten(message: str) -> str:
    encoded = message.encode(errors="backslashreplace")
    ellipsis = "..." if len(encoded) > _MESSAGE_BYTES else ""
    return encoded[:_MESSAGE_BYTES].decode(errors="ignore") + ellipsis
