"""What can go wrong, under the same names in the server and in the client."""

from collections.abc import Iterable


class BeliefdError(Exception):
    """The base of every error that beliefd raises."""


class ModelNotFoundError(BeliefdError):
    """No model has this ID, version or label."""


class InvalidModelError(BeliefdError):
    """The file or network does not describe a Bayesian network that beliefd can hold."""


class InvalidQueryError(BeliefdError):
    """The request names something the model does not have, or contradicts itself."""


class ImpossibleEvidenceError(BeliefdError):
    """The model gives the evidence probability zero.

    `findings` names a small set of observed variables whose evidence cannot hold together.
    """

    def __init__(self, message: str, findings: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.findings = tuple(findings)


class NotIdentifiableError(BeliefdError):
    """The model does not determine this effect: others that fit as well give other answers."""


class ConflictError(BeliefdError):
    """A label does not point where the write expected, or stands in the write's way."""


class QueryTooLargeError(BeliefdError):
    """The answer would cost more than the server allows."""


class OverloadedError(BeliefdError):
    """The server has more work than it can queue. Safe to retry."""


class UnavailableError(BeliefdError):
    """The server or its store cannot be reached. Safe to retry."""


class DeadlineExceededError(BeliefdError):
    """The call ran out of time, or was cancelled."""


class AccessDeniedError(BeliefdError):
    """The caller has no token, or one whose role does not allow the call."""
