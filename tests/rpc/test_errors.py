from types import SimpleNamespace

import pytest

from beliefd import errors
from beliefd.encoding.status import from_failure
from beliefd_server.rpc.errors import to_status


def received(status):
    failure = SimpleNamespace(
        code=lambda: status.code,
        details=lambda: status.details,
        trailing_metadata=lambda: status.trailing_metadata,
    )
    return from_failure(failure, "server")


@pytest.mark.parametrize(
    ("kind", "code"),
    [
        (errors.ModelNotFoundError, "NOT_FOUND"),
        (errors.InvalidModelError, "INVALID_ARGUMENT"),
        (errors.InvalidQueryError, "INVALID_ARGUMENT"),
        (errors.ImpossibleEvidenceError, "FAILED_PRECONDITION"),
        (errors.NotIdentifiableError, "FAILED_PRECONDITION"),
        (errors.ConflictError, "ABORTED"),
        (errors.QueryTooLargeError, "RESOURCE_EXHAUSTED"),
        (errors.OverloadedError, "UNAVAILABLE"),
        (errors.UnavailableError, "UNAVAILABLE"),
        (errors.DeadlineExceededError, "DEADLINE_EXCEEDED"),
        (errors.AccessDeniedError, "PERMISSION_DENIED"),
        (errors.BeliefdError, "INTERNAL"),
    ],
)
def test_an_error_arrives_as_it_left(kind, code):
    status = to_status(kind("100% größer"))
    error = received(status)
    assert (status.code.name, type(error), str(error)) == (code, kind, "100% größer")


def test_the_largest_error_fits_in_grpcs_trailers():
    status = to_status(errors.ImpossibleEvidenceError("雨" * 9_000, ["雨" * 50] * 900))
    escaped_text, ((_, details),) = 3 * len(status.details.encode()), status.trailing_metadata
    assert escaped_text + len(details) < 8_000
    assert set(received(status).findings) == {"雨" * 50}
