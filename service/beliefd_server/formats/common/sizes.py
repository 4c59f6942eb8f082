"""Refusing an oversized model file before it is parsed."""

import gzip
import re
import zlib
from io import BytesIO

from beliefd.errors import InvalidModelError
from beliefd_server import limits
from beliefd_server.data.text import inflates_past
from beliefd_server.network.validation import check_variable_count

_DECLARATION = re.compile(
    rb"\b(?:variable|node)\s++[^{};=\n]{1,1100}+\s*+\{"
    rb"|<variable[\s>]|<(?:cpt|deterministic|noisymax)\s(?![^<>]*order=)",
    re.IGNORECASE,
)


def check_file_size(size: int) -> None:
    if size > limits.MAX_FILE_BYTES:
        raise InvalidModelError(
            f"the file has {size:,} bytes; the limit is {limits.MAX_FILE_BYTES:,}"
        )


def decompress(data: bytes) -> bytes:
    limit = limits.MAX_DECOMPRESSED_BYTES
    try:
        with gzip.GzipFile(fileobj=BytesIO(data)) as file:
            if inflates_past(file, limit):
                raise InvalidModelError(
                    f"the file inflates to more than {limit:,} bytes, the limit"
                )
            return file.read()
    except (OSError, EOFError, zlib.error) as error:
        raise InvalidModelError(f"the gzip file is damaged: {error}") from None


def check_outline(data: bytes) -> None:
    """Counts blocks, tags and declarations, which is far quicker than parsing them."""
    openings = data.count(b"{") + data.count(b"<")
    if openings > limits.MAX_FILE_PARTS:
        raise too_many_parts()
    if openings > limits.MAX_VARIABLES:
        check_variable_count(max(1, sum(1 for _ in _DECLARATION.finditer(data))))


def too_many_parts() -> InvalidModelError:
    return InvalidModelError(
        f"the file has more than {limits.MAX_FILE_PARTS:,} statements or tags, the limit"
    )
