"""Cutting what is large into messages that gRPC will carry."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from beliefd.v1 import rows_pb2

PIECE_BYTES = 2**20

_Piece = TypeVar("_Piece", bound=Any)


def byte_pieces(data: bytes) -> Iterator[bytes]:
    """At least one piece, even of nothing."""
    return (data[start : start + PIECE_BYTES] for start in range(0, len(data) or 1, PIECE_BYTES))


def file_pieces(path: Path, encoding: str | None = None) -> Iterator[rows_pb2.FilePiece]:
    """At least one piece, even of an empty file. The server learns the name, not the folder."""
    name = path.name.encode(errors="replace").decode()
    with (path.expanduser() if path.parts[:1] == ("~",) else path).open("rb") as file:
        yield rows_pb2.FilePiece(name=name, data=file.read(PIECE_BYTES), encoding=encoding)
        while data := file.read(PIECE_BYTES):
            yield rows_pb2.FilePiece(data=data)


def with_more_flag(pieces: Iterable[_Piece]) -> Iterator[_Piece]:
    """Sets `more` on all but the last, so that a server can tell a cut stream from a whole one."""
    held = None
    for piece in pieces:
        if held is not None:
            held.more = True
            yield held
        held = piece
    if held is not None:
        yield held
