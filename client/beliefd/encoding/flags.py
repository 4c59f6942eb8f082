"""An array of flags as bytes: a bit for each, the first in the highest bit."""

from collections.abc import Sequence
from math import prod

import numpy as np
from numpy.typing import NDArray

Flags = NDArray[np.bool_]


def pack_flags(flags: Flags) -> bytes:
    """No bytes if none is set."""
    return np.packbits(flags).tobytes() if flags.any() else b""


def unpack_flags(packed: bytes, shape: Sequence[int]) -> Flags:
    whole = np.frombuffer(packed.ljust(packed_size(shape), b"\0"), np.uint8)
    return np.unpackbits(whole, count=prod(shape)).view(np.bool_).reshape(shape)


def packed_size(shape: Sequence[int]) -> int:
    return (prod(shape) + 7) // 8
