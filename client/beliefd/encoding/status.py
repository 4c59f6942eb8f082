"""Errors as gRPC statuses, whose google.rpc.ErrorInfo names the exception."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

import grpc

from beliefd import errors

DOMAIN = "beliefd"
DETAILS_KEY = "grpc-status-details-bin"


def _reason(kind: type) -> str:
    return re.sub(r"\B([A-Z])", r"_\1", kind.__name__.removesuffix("Error")).upper()


_BY_REASON = {
    _reason(kind): kind
    for kind in errors.BeliefdError.__subclasses__()
    if kind.__module__ == errors.__name__
}
_REASONS: dict[type, str] = {kind: reason for reason, kind in _BY_REASON.items()}

# For statuses that come from gRPC itself or from a proxy, and so have no ErrorInfo.
_BY_CODE = {
    grpc.StatusCode.CANCELLED: errors.UnavailableError,
    grpc.StatusCode.DEADLINE_EXCEEDED: errors.DeadlineExceededError,
    grpc.StatusCode.PERMISSION_DENIED: errors.AccessDeniedError,
    grpc.StatusCode.RESOURCE_EXHAUSTED: errors.QueryTooLargeError,
    grpc.StatusCode.UNAUTHENTICATED: errors.AccessDeniedError,
    grpc.StatusCode.UNAVAILABLE: errors.UnavailableError,
}


def reason_of(error: BaseException) -> str:
    """The name of the error's class in capitals, such as MODEL_NOT_FOUND."""
    return next((_REASONS[kind] for kind in type(error).__mro__ if kind in _REASONS), "INTERNAL")


def findings_metadata(findings: Sequence[str], limit: int) -> dict[str, str]:
    """As many of the findings as fit in `limit` bytes, as a JSON list."""
    while len((text := json.dumps(findings, ensure_ascii=False)).encode()) > limit:
        findings = findings[: len(findings) * 3 // 4]
    return {"findings": text}


def from_reason(reason: str, message: str, findings: Iterable[str] = ()) -> errors.BeliefdError:
    kind = _BY_REASON.get(reason, errors.BeliefdError)
    if kind is errors.ImpossibleEvidenceError:
        return errors.ImpossibleEvidenceError(message, findings)
    return kind(message)


def from_failure(failure: Any, address: str) -> errors.BeliefdError:
    """The exception for a failed gRPC call."""
    code, message = failure.code(), failure.details() or ""
    if info := _error_info(failure.trailing_metadata() or ()):
        return from_reason(info.reason, message, json.loads(info.metadata.get("findings", "[]")))
    if code is grpc.StatusCode.CANCELLED and message == "CANCELLED":
        return errors.OverloadedError(
            f"{address} dropped the call, as it does when calls arrive faster than it can refuse "
            "them, when it is stopping, or when a caller stalls; try again shortly"
        )
    kind = _BY_CODE.get(code)
    if kind is errors.UnavailableError:
        return kind(
            f"cannot reach beliefd at {address}; if nothing is running there, start it with "
            "`beliefd serve`, or check the address (BELIEFD_ADDRESS) and whether it uses TLS. "
            f"gRPC says: {message}"
        )
    if kind is errors.DeadlineExceededError:
        return out_of_time(address)
    if code is grpc.StatusCode.RESOURCE_EXHAUSTED and "Concurrent RPC limit" in message:
        return errors.OverloadedError(f"{address} is serving as many calls as it can")
    if code is grpc.StatusCode.RESOURCE_EXHAUSTED and "larger than max" in message:
        return errors.QueryTooLargeError(
            f"the request is over gRPC's limit of 4 MiB; name fewer variables ({message})"
        )
    return kind(message) if kind else errors.BeliefdError(f"{address}: {code.name}: {message}")


def out_of_time(address: str) -> errors.DeadlineExceededError:
    return errors.DeadlineExceededError(
        f"{address} did not answer in time; allow more with timeout="
    )


def _error_info(trailers: Iterable[tuple[str, bytes]]) -> Any:
    from google.rpc import error_details_pb2, status_pb2

    info = error_details_pb2.ErrorInfo()
    for key, value in trailers:
        if key == DETAILS_KEY:
            for detail in status_pb2.Status.FromString(value).details:
                if detail.Unpack(info) and info.domain == DOMAIN:
                    return info
    return None
