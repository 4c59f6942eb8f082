"""numpy arrays in protobuf messages, copied as bytes and not value by value."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
from google.protobuf.message import Message
from numpy.typing import ArrayLike, NDArray

from beliefd.errors import InvalidQueryError

Codes = NDArray[np.unsignedinteger[Any]]

_LENGTH_DELIMITED = 2


def pack_doubles(values: ArrayLike) -> bytes:
    return np.asarray(values, "<f8").tobytes()


def unpack_doubles(data: bytes) -> NDArray[np.float64]:
    """A read-only view."""
    return np.frombuffer(data, "<f8")


def put_doubles(message: Message, field: str, values: ArrayLike) -> None:
    """Appends to a repeated double field, in row-major order, with no Python float per value."""
    doubles = np.ascontiguousarray(values, "<f8")
    number = message.DESCRIPTOR.fields_by_name[field].number
    message.MergeFromString(b"".join([field_header(number, doubles.nbytes), doubles.data]))


def put_tables(message: Message, field: str, values: ArrayLike, lengths: Sequence[int]) -> None:
    """Appends messages whose first field takes so many of the doubles, with no Python for each."""
    data = np.frombuffer(pack_doubles(values), np.uint8)
    number, pieces = message.DESCRIPTOR.fields_by_name[field].number, []
    for length, alike in groupby(lengths):
        count, size = len(list(alike)), 8 * length
        inner = field_header(1, size)
        header = np.frombuffer(field_header(number, len(inner) + size) + inner, np.uint8)
        wire = np.empty((count, len(header) + size), np.uint8)
        wire[:, : len(header)] = header
        wire[:, len(header) :] = data[: count * size].reshape(count, size)
        pieces.append(wire.tobytes())
        data = data[count * size :]
    message.MergeFromString(b"".join(pieces))


def get_doubles(field: Sequence[float]) -> NDArray[np.float64]:
    return np.array(field, np.float64)


def field_header(number: int, length: int) -> bytes:
    """What precedes `length` bytes of a message, a string or a packed field on the wire."""
    return _varint(number << 3 | _LENGTH_DELIMITED) + _varint(length)


def pack_codes(codes: ArrayLike, largest: int) -> bytes:
    """Little-endian, and as narrow as `largest` allows."""
    narrow = np.min_scalar_type(largest).newbyteorder("<")
    return np.asarray(codes).astype(narrow, copy=False).tobytes()


def unpack_codes(data: bytes, count: int) -> Codes:
    """A read-only view of `count` codes, whose width follows from the length."""
    for width in (1, 2, 4):
        if len(data) == count * width:
            return np.frombuffer(data, f"<u{width}")
    raise InvalidQueryError(f"{len(data):,} bytes are not {count:,} codes of 1, 2 or 4 bytes each")


def _varint(number: int) -> bytes:
    digits = bytearray()
    while number > 0x7F:
        digits.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*digits, number])
