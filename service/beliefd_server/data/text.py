"""From a file's bytes to its text."""

import codecs
from gzip import GzipFile
from io import TextIOWrapper
from typing import IO

from beliefd.errors import InvalidQueryError
from beliefd_server.network.quoting import quote

GZIP_MAGIC = b"\x1f\x8b"

_MARKS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF32_LE: "utf-32",  # before UTF-16's, with which it starts
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def codec_for(start: bytes, encoding: str | None = None) -> str:
    """The one that a byte-order mark names, else `encoding`, else UTF-8."""
    marked = (codec for mark, codec in _MARKS.items() if start.startswith(mark))
    return next(marked, encoding or "utf-8")


def open_text(file: IO[bytes], encoding: str | None = None) -> IO[str]:
    codec = codec_for(file.read(4), encoding)
    file.seek(0)
    try:
        return TextIOWrapper(file, codec)
    except (LookupError, ValueError):
        raise InvalidQueryError(
            f"unknown encoding {quote(codec)}; name one such as 'utf-8', 'cp1252' or 'shift_jis'"
        ) from None


def decode(data: bytes) -> str:
    """Bytes that are not UTF-8 become surrogates: harmless in a comment, refused in a name."""
    return data.decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n").replace("\r", "\n")


def inflates_past(gzip_file: GzipFile, limit: int) -> bool:
    """Measures by seeking, which keeps nothing of what it inflates, and rewinds."""
    size = gzip_file.seek(limit + 1)
    gzip_file.seek(0)
    return size > limit
