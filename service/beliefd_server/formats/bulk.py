"""Serialising a message with a large array in it, without keeping the GIL.

protobuf holds the GIL while it copies, which for the largest tables would stall every other call.
A field may instead follow its message on the wire, and `bytes.join` lets go of the GIL.
"""

import numpy as np
from google.protobuf.message import Message
from numpy.typing import NDArray

from beliefd.encoding.arrays import field_header, pack_doubles

BULK_ENTRIES = 2**17
"""The most that are copied at once."""


def bulk_field(message: Message, field: str, values: NDArray[np.float64]) -> list[bytes]:
    """What sets a repeated double field, when it follows the serialised message."""
    flat = values.reshape(-1)
    header = field_header(message.DESCRIPTOR.fields_by_name[field].number, flat.nbytes)
    starts = range(0, len(flat), BULK_ENTRIES)
    return [header, *(pack_doubles(flat[start : start + BULK_ENTRIES]) for start in starts)]
