"""A filter's checkpoint as text, which the caller keeps so that workers need not.

Users store these, so the layout is for good. In URL-safe base 64, all little-endian:

    the format (1 byte), the model's version and the steps so far (8 each), ln P(evidence) (8),
    the SHA-256 of the model's ID and digest (32), `Belief.known` (4 each), `Belief.tables`
    (8 each), and the start of the SHA-256 of all that (16).

That is format 1, for a lone sequence. Format 2 is for sequences with keys. It has the size of the
keys in place of the steps, and after the model's hash the keys, as a JSON list, and each sequence's
steps (8 each). The belief has a line for each.

The checksum finds damage. It is no signature: a forged belief misleads nobody but its sender.
"""

import json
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

_LONE, _KEYED = 1, 2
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
    layout, size, sequences = _LONE, int(checkpoint.steps.sum()), b""
    if checkpoint.keys is not None:
        keys = json.dumps(checkpoint.keys, separators=(",", ":")).encode()
        layout, size, sequences = _KEYED, len(keys), keys + checkpoint.steps.astype("<i8").tobytes()
    header = _HEADER.pack(layout, issuer.version, size, checkpoint.log_evidence, issuer.fingerprint)
    known, tables = checkpoint.belief.known.astype("<i4"), checkpoint.belief.tables.astype("<f8")
    return _sealed(b"".join([header, sequences, known.tobytes(), tables.tobytes()]))


def read_token(token: str, issuer: Issuer, lengths: Integers, *, has_keys: bool) -> Checkpoint:
    """`lengths` are the state counts of the model's interface."""
    try:
        body = urlsafe_b64decode(token)[:-_CHECKSUM_BYTES]
    except ValueError:
        body = b""
    if len(body) < _HEADER.size or _sealed(body) != token:
        raise InvalidQueryError(_DAMAGED)
    layout, version, size, log_evidence, fingerprint = _HEADER.unpack_from(body)
    if layout not in (_LONE, _KEYED):
        raise InvalidQueryError("the resume token is from a later release of beliefd than this")
    if version != issuer.version or fingerprint != issuer.fingerprint:
        origin = "another model" if version == issuer.version else f"version {version} of a model"
        raise InvalidQueryError(
            f"the resume token is from {origin}, and this is {issuer.id}@{issuer.version}; ask "
            "the version that gave it, or filter again from the first step"
        )
    if has_keys != (layout == _KEYED):
        raise InvalidQueryError(
            "the resume token is of one sequence, which has no key; resume it without by="
            if has_keys
            else "the resume token is of several sequences; name the column of their keys in by="
        )
    try:
        keys, steps, rest = _read_sequences(body[_HEADER.size :], size, has_keys)
        belief = _read_belief(rest, len(steps), lengths)
    except (ValueError, OverflowError, RecursionError):
        belief = None
    if belief is None or not math.isfinite(log_evidence):
        raise InvalidQueryError(_DAMAGED)
    return Checkpoint(keys, steps, log_evidence, belief)


def _sealed(body: bytes) -> str:
    return urlsafe_b64encode(body + sha256(body).digest()[:_CHECKSUM_BYTES]).decode()


def _read_sequences(
    data: bytes, size: int, has_keys: bool
) -> tuple[list[str] | None, Integers, bytes]:
    """Their keys, their steps, and the data that follows."""
    keys = json.loads(data[:size]) if has_keys else None
    if not has_keys:
        steps = np.array([size], np.int64)
    elif isinstance(keys, list) and set(map(type, keys)) <= {str} and len({*keys}) == len(keys):
        steps = np.frombuffer(data, "<i8", len(keys), size).astype(np.int64)
        data = data[size + steps.nbytes :]
    else:
        raise ValueError("not a list of keys")
    if ((steps < 0) | (steps > _MOST_STEPS)).any():
        raise ValueError("not a number of steps")
    return keys, steps, data


def _read_belief(data: bytes, count: int, lengths: Integers) -> Belief | None:
    """Kernels check no bounds, so a right checksum is not enough."""
    known = np.frombuffer(data, "<i4", count * len(lengths)).astype(np.int64)
    known = known.reshape(count, len(lengths))
    is_open = (known == BLANK).any(axis=0)
    tables = np.frombuffer(data, "<f8", offset=4 * known.size).astype(np.float64)
    tables = tables.reshape(count, math.prod(lengths[is_open].tolist()))
    is_state = np.where(is_open, known == BLANK, (known >= 0) & (known < lengths))
    if not (is_state.all() and ((tables > -np.inf) & (tables <= 2)).all()):
        return None
    totals = np.where(tables < 0, np.exp(tables), tables).sum(axis=1)
    return Belief(known, tables) if (abs(totals - 1) < 1e-6).all() else None
