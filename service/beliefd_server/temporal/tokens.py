"""A filter's checkpoint as text, which the caller keeps so that workers need not.

Users store these, so the layout is for good. In URL-safe base 64, all little-endian:

    the format (1 byte), the model's version and the steps so far (8 each), ln P(evidence) (8),
    the SHA-256 of the model's ID and digest (32), `Belief.known` (4 each), `Belief.table` (8 each),
    and the start of the SHA-256 of all that (16).

The checksum finds damage. It is no signature: a forged belief misleads nobody but its sender.
"""

import math
import struct
from base64 import urlsafe_b64decode, urlsafe_b64encode
from hashlib import sha256
from typing import NamedTuple

import numpy as np

from beliefd.errors import InvalidQueryError
from beliefd_server.engine.sequence.steps import Belief
from beliefd_server.engine.sequence.sweep import BLANK
from beliefd_server.jit.arrays import Integers
from beliefd_server.temporal.filtering import Checkpoint

_FORMAT = 1
_HEADER = struct.Struct("<BQQd32s")
_CHECKSUM_BYTES = 16
_MOST_STEPS = 2**62
_DAMAGED = "the resume token is damaged: pass on the `resume` of a filter's answer unchanged"


class Issuer(NamedTuple):
    """The one version of one model that a token is good for."""

    id: str
    version: int
    digest: str

    @property
    def fingerprint(self) -> bytes:
        return sha256(f"{self.id} {self.digest}".encode()).digest()


def write_token(checkpoint: Checkpoint, issuer: Issuer) -> str:
    header = _HEADER.pack(
        _FORMAT, issuer.version, checkpoint.steps, checkpoint.log_evidence, issuer.fingerprint
    )
    belief = checkpoint.belief
    return _sealed(
        header + belief.known.astype("<i4").tobytes() + belief.table.astype("<f8").tobytes()
    )


def read_token(token: str, issuer: Issuer, lengths: Integers) -> Checkpoint:
    """`lengths` are the state counts of the model's interface."""
    try:
        body = urlsafe_b64decode(token)[:-_CHECKSUM_BYTES]
    except ValueError:
        body = b""
    if len(body) < _HEADER.size or _sealed(body) != token:
        raise InvalidQueryError(_DAMAGED)
    layout, version, steps, log_evidence, fingerprint = _HEADER.unpack_from(body)
    if layout != _FORMAT:
        raise InvalidQueryError("the resume token is from a later release of beliefd than this")
    if version != issuer.version or fingerprint != issuer.fingerprint:
        origin = "another model" if version == issuer.version else f"version {version} of a model"
        raise InvalidQueryError(
            f"the resume token is from {origin}, and this is {issuer.id}@{issuer.version}; ask "
            "the version that gave it, or filter again from the first step"
        )
    belief = _read_belief(body[_HEADER.size :], lengths)
    if belief is None or steps > _MOST_STEPS or not math.isfinite(log_evidence):
        raise InvalidQueryError(_DAMAGED)
    return Checkpoint(steps, log_evidence, belief)


def _sealed(body: bytes) -> str:
    return urlsafe_b64encode(body + sha256(body).digest()[:_CHECKSUM_BYTES]).decode()


def _read_belief(data: bytes, lengths: Integers) -> Belief | None:
    """Kernels check no bounds, so a right checksum is not enough."""
    if len(data) < 4 * len(lengths):
        return None
    known = np.frombuffer(data, "<i4", len(lengths)).astype(np.int64)
    entries = math.prod(lengths[known == BLANK].tolist())
    if len(data) != 4 * len(lengths) + 8 * entries or ((known < BLANK) | (known >= lengths)).any():
        return None
    table = np.frombuffer(data, "<f8", offset=4 * len(lengths)).astype(np.float64)
    is_in_range = bool(((table > -np.inf) & (table <= 2)).all())
    total = np.where(table < 0, np.exp(table), table).sum() if is_in_range else 0
    return Belief(known, table) if abs(total - 1) < 1e-6 else None
