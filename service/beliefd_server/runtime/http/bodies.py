"""Streaming calls for curl: the body is a model's file or a table, and the URL has the options."""

from collections.abc import Iterator
from email.message import EmailMessage
from functools import partial
from itertools import chain
from typing import Any
from urllib.parse import parse_qsl

from google.protobuf.descriptor import FieldDescriptor

from beliefd.encoding.pieces import PIECE_BYTES
from beliefd.encoding.rows.source import RowSource
from beliefd.errors import InvalidQueryError
from beliefd.v1.rows_pb2 import FilePiece
from beliefd_server import limits
from beliefd_server.network.quoting import listing, quote
from beliefd_server.pipeline import ActiveCall, Pipeline
from beliefd_server.rpc.codecs.messages import check_limit
from beliefd_server.runtime.http.connect import (
    BYTES_PER_JSON_BYTE,
    JSON,
    MAX_MESSAGE_BYTES,
    run_to_end,
    spooled_body,
)
from beliefd_server.runtime.http.exchange import Exchange, Reply
from beliefd_server.runtime.http.json_mapping import is_repeated, parse_json, to_json, to_message
from beliefd_server.runtime.http.tables import TableWriter

_FILE = "application/octet-stream"
_TABLES = {
    "application/json": "",
    "text/csv": "rows.csv",
    "application/vnd.apache.parquet": "rows.parquet",
}
BODY_TYPES = {
    "/beliefd.v1.ModelService/UploadModel": (_FILE,),
    "/beliefd.v1.BatchService/PosteriorBatch": tuple(_TABLES),
    "/beliefd.v1.BatchService/MpeBatch": tuple(_TABLES),
}
"""None is a type that a page may send to another site without asking it first."""

FILE_OPTIONS = ("name", "encoding")
"""Fields of `FilePiece` that the URL may have too."""
NOT_IN_URL = ("rows", "file", "network", "more")

_MAX_JSON_CELLS = 2**24  # a key that one row has is looked up in all of them


def answer_body(
    pipeline: Pipeline, call: ActiveCall, exchange: Exchange, kind: str, timeout: float | None
) -> Reply:
    if kind == _FILE:
        requests = partial(_requests, call, exchange, kind)
        return Reply(200, JSON, pipeline.answer(call, None, timeout, exchange, requests, to_json))
    table = TableWriter(call, exchange, kind)
    run_to_end(
        pipeline, call, exchange, timeout, partial(_requests, call, exchange, kind), table.add
    )
    return table.end()


def _requests(call: ActiveCall, exchange: Exchange, kind: str, _: None) -> Iterator[Any]:
    options = _read_options(call, exchange.scope["query_string"])
    about_file = {"name": _TABLES.get(kind, ""), "encoding": _charset(exchange)}
    about_file |= {name: options.pop(name) for name in FILE_OPTIONS if name in options}
    query: Any = to_message(options, call.method.request_type)
    if kind == "application/json":
        body = b"".join(exchange.read(call, MAX_MESSAGE_BYTES))
        with call.job.hold(BYTES_PER_JSON_BYTE * len(body)):
            yield from RowSource(_json_rows(body)).requests(query)
        return
    with spooled_body(call, exchange) as file:
        first = FilePiece(data=file.read(PIECE_BYTES), **about_file)
        rest = (FilePiece(data=data) for data in iter(partial(file.read, PIECE_BYTES), b""))
        for piece in chain([first], rest):
            (query.file if kind == _FILE else query.rows.file).CopyFrom(piece)
            yield query
            query = type(query)()


def _json_rows(body: bytes) -> list[dict[str, Any]]:
    rows = parse_json(body)
    if not (isinstance(rows, list) and all(isinstance(row, dict) for row in rows)):
        raise InvalidQueryError("the body must be a JSON array, with an object for each row")
    keys = len(set(chain.from_iterable(rows)))
    check_limit("different keys in JSON rows", keys, limits.MAX_VARIABLES)
    check_limit("cells in JSON rows (rows times different keys)", len(rows) * keys, _MAX_JSON_CELLS)
    return rows


def _charset(exchange: Exchange) -> str:
    headers = EmailMessage()
    headers["content-type"] = exchange.headers["content-type"]
    return headers.get_content_charset("")


def _read_options(call: ActiveCall, query_string: bytes) -> dict[str, Any]:
    """Text and names of enums stand as they are, and any other value is JSON."""
    fields = call.method.request_type.DESCRIPTOR.fields_by_name
    known = [*(name for name in fields if name not in NOT_IN_URL), *FILE_OPTIONS]
    options: dict[str, Any] = {}
    try:
        pairs = parse_qsl(query_string.decode(), keep_blank_values=True, errors="strict")
    except UnicodeDecodeError:
        raise InvalidQueryError("the URL's options are not percent-encoded UTF-8") from None
    for name, text in pairs:
        if name not in known:
            raise InvalidQueryError(f"{quote(name)} is no option; there are {listing(known)}")
        field = fields.get(name)
        is_text = not field or field.type in (
            FieldDescriptor.TYPE_STRING,
            FieldDescriptor.TYPE_ENUM,
        )
        value = text if is_text else parse_json(text, f"the option {quote(name)}")
        if field and is_repeated(field):
            options.setdefault(name, []).append(value)
        elif options.setdefault(name, value) != value:
            raise InvalidQueryError(f"{quote(name)} is given twice")
    return options
