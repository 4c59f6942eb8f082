"""From a file's bytes to its text."""

from gzip import GzipFile

GZIP_MAGIC = b"\x1f\x8b"


def decode(data: bytes) -> str:
    """Bytes that are not UTF-8 become surrogates: harmless in a comment, refused in a name."""
    return data.decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n").replace("\r", "\n")


def inflates_past(gzip_file: GzipFile, limit: int) -> bool:
    """Measures by seeking, which keeps nothing of what it inflates, and rewinds."""
    size = gzip_file.seek(limit + 1)
    gzip_file.seek(0)
    return size > limit
