"""What a model or a label may be called, and how a reference such as "alarm@prod" is read."""

import re
from functools import lru_cache
from typing import NamedTuple

from beliefd.errors import InvalidQueryError
from beliefd_server.limits import MAX_ID_LENGTH, MAX_LABEL_LENGTH
from beliefd_server.network.quoting import quote

# Nearly any file's stem is an ID, but no ID reads as a path, an option or a reference.
_ID = re.compile(r"(?![ .-])[^@/\\]+(?<! )")
_LABEL = re.compile(r"[A-Za-z][A-Za-z0-9._-]*")
_NUMBER = re.compile(r"[0-9]{1,18}")
_DIGEST = re.compile(r"[0-9a-f]{64}")


class Reference(NamedTuple):
    id: str
    selector: int | str | None = None
    """A version's number, a label, or None for the newest version."""
    digest: str = ""
    """If given, the content that the version must have."""


@lru_cache(maxsize=4096)
def parse_reference(text: str) -> Reference:
    model_id, at, selector = text.partition("@")
    check_id(model_id)
    if not at:
        return Reference(model_id)
    if _DIGEST.fullmatch(selector):
        return Reference(model_id, None, selector)
    number, colon, digest = selector.partition(":")
    if _NUMBER.fullmatch(number) and (not colon or _DIGEST.fullmatch(digest)):
        return Reference(model_id, int(number), digest)
    if _is_label(selector):
        return Reference(model_id, selector)
    raise InvalidQueryError(
        f"{quote(text)} does not name a model: after the @ comes a version's number or a label, "
        "or all 64 digits of a digest"
    )


def check_id(model_id: str) -> None:
    if not (len(model_id) <= MAX_ID_LENGTH and model_id.isprintable() and _ID.fullmatch(model_id)):
        raise InvalidQueryError(
            f"{quote(model_id)} cannot be a model's ID: an ID has 1 to {MAX_ID_LENGTH} printable "
            "characters, has no @ or slash, does not start with a dot, dash or space, and does "
            "not end with a space"
        )


def check_label(label: str) -> None:
    if not _is_label(label):
        raise InvalidQueryError(
            f"{quote(label)} cannot be a label: a label starts with a letter, and has at most "
            f"{MAX_LABEL_LENGTH} ASCII letters, digits, dots, dashes and underscores"
        )


def check_new_label(label: str) -> None:
    check_label(label)
    if _DIGEST.fullmatch(label):
        raise InvalidQueryError(f"{quote(label)} cannot be a label: it would be read as a digest")


def check_destination(model_id: str, label: str | None) -> None:
    """Where a new version is to go. It need not get a label."""
    check_id(model_id)
    if label:
        check_new_label(label)


def _is_label(text: str) -> bool:
    return len(text) <= MAX_LABEL_LENGTH and _LABEL.fullmatch(text) is not None
