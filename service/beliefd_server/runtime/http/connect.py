"""The Connect protocol: https://connectrpc.com/docs/protocol"""

import struct
import zlib
from base64 import b64encode
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import IO, Any

from google.protobuf import json_format
from google.protobuf.message import DecodeError, Message

from beliefd.errors import BeliefdError, InvalidQueryError, QueryTooLargeError
from beliefd_server import limits
from beliefd_server.pipeline import ActiveCall, Pipeline
from beliefd_server.resources.job import format_bytes
from beliefd_server.rpc.errors import code_of, error_info
from beliefd_server.rpc.files import spool
from beliefd_server.runtime.http.exchange import PIECE_BYTES, Exchange, Reply
from beliefd_server.runtime.http.json_mapping import dump, parse_json, to_json, to_message

JSON = b"application/json"
UNARY_TYPES = ("application/json", "application/proto")
STREAM_TYPES = ("application/connect+json", "application/connect+proto")

MAX_MESSAGE_BYTES = 4 * 2**20  # as in gRPC
_MAX_JSON_ANSWER_BYTES = 8 * 2**20  # in binary; writing more would hold the GIL for too long
_JSON_BYTES_PER_BYTE = 10  # while it is written
BYTES_PER_JSON_BYTE = 30  # while it is read
_SMALL_JSON_BYTES = 2**14

_ENVELOPE = struct.Struct(">BI")  # flags and length
_COMPRESSED, _END_OF_STREAM = 1, 2

_STATUSES = {
    "canceled": 499,
    "invalid_argument": 400,
    "failed_precondition": 400,
    "unauthenticated": 401,
    "permission_denied": 403,
    "not_found": 404,
    "aborted": 409,
    "resource_exhausted": 429,
    "internal": 500,
    "unavailable": 503,
    "deadline_exceeded": 504,
}


def answer_unary(
    pipeline: Pipeline, call: ActiveCall, exchange: Exchange, kind: str, timeout: float | None
) -> Reply:
    is_json, content_type = kind.endswith("json"), kind.encode()
    call.appendix = []

    def decode(_: None) -> Message:
        body = b"".join(exchange.read(call, MAX_MESSAGE_BYTES))
        is_compressed = exchange.headers.get("content-encoding") == "gzip"
        return _decode(call, _inflate(body) if is_compressed else body, is_json)

    encode = partial(_encode, call, is_json)
    return Reply(200, content_type, pipeline.answer(call, None, timeout, exchange, decode, encode))


def answer_stream(
    pipeline: Pipeline, call: ActiveCall, exchange: Exchange, kind: str, timeout: float | None
) -> Reply:
    """An error travels in the last envelope, under status 200."""
    is_json, content_type, method = kind.endswith("json"), kind.encode(), call.method
    call.appendix = []

    def decode(_: None) -> Iterator[Message] | Message:
        requests = _read_envelopes(call, exchange, is_json)
        if method.client_streaming:
            return requests
        if len(everything := list(requests)) != 1:
            raise InvalidQueryError(f"{method.name} takes one request message")
        return everything[0]

    def send(response: Message) -> None:
        exchange.write(call, content_type, _envelope(0, _encode(call, is_json, response)))

    try:
        run_to_end(pipeline, call, exchange, timeout, decode, send)
    except BeliefdError as error:
        return stream_failure(kind, error)
    return Reply(200, content_type, _envelope(_END_OF_STREAM, b"{}"))


def run_to_end(
    pipeline: Pipeline,
    call: ActiveCall,
    exchange: Exchange,
    timeout: float | None,
    decode: Any,
    send: Any,
) -> None:
    """Give each response to `send`, however many the method has."""
    if not call.method.server_streaming:
        pipeline.answer(call, None, timeout, exchange, decode, send)
        return
    with closing(pipeline.stream(call, None, timeout, exchange, decode, send)) as sent:
        for _ in sent:
            pass


@contextmanager
def spooled_body(call: ActiveCall, exchange: Exchange) -> Iterator[IO[bytes]]:
    """All of it before any answer: over HTTP/1.1, a caller that is still sending reads nothing."""
    with spool() as file:
        file.writelines(exchange.read(call, limits.MAX_FILE_BYTES))
        file.seek(0)
        yield file


def failure(error: BeliefdError) -> Reply:
    described = _describe(error)
    challenge = [(b"www-authenticate", b"Bearer")] * (described["code"] == "unauthenticated")
    return Reply(_STATUSES[described["code"]], JSON, dump(described), challenge)


def stream_failure(kind: str, error: BeliefdError) -> Reply:
    return Reply(200, kind.encode(), _envelope(_END_OF_STREAM, dump({"error": _describe(error)})))


def refusal(status: int, code: str, message: str, *headers: tuple[bytes, bytes]) -> Reply:
    """For a request that is no call."""
    return Reply(status, JSON, dump({"code": code, "message": message}), headers)


def read_timeout(header: str | None) -> float | None:
    if header is None:
        return None
    if not (header.isdecimal() and len(header) <= 10):
        raise InvalidQueryError("Connect-Timeout-Ms must be a whole number of up to 10 digits")
    return int(header) / 1000


def _describe(error: BeliefdError) -> dict[str, Any]:
    info = error_info(error)
    detail = {
        "type": info.DESCRIPTOR.full_name,
        "value": b64encode(info.SerializeToString()).decode().rstrip("="),
        "debug": json_format.MessageToDict(info),
    }
    code = code_of(error).name.lower().replace("cancelled", "canceled")
    return {"code": code, "message": str(error), "details": [detail]}


def _decode(call: ActiveCall, data: bytes, is_json: bool) -> Message:
    kind = call.method.request_type
    if is_json:
        if len(data) <= _SMALL_JSON_BYTES:
            return to_message(parse_json(data or b"{}"), kind)
        with call.job.hold(BYTES_PER_JSON_BYTE * len(data)):
            return to_message(parse_json(data), kind)
    try:
        return kind.FromString(data)
    except DecodeError:
        raise InvalidQueryError(f"the request is not a valid {kind.DESCRIPTOR.full_name}") from None


def _encode(call: ActiveCall, is_json: bool, response: Message) -> bytes:
    if not is_json:
        return call.serialise(response)
    if (size := response.ByteSize() + sum(map(len, call.appendix or ()))) <= PIECE_BYTES:
        return to_json(response)
    if size > _MAX_JSON_ANSWER_BYTES:
        raise QueryTooLargeError(
            f"the answer takes {format_bytes(size)} in binary, and the limit for one in JSON is "
            f"{format_bytes(_MAX_JSON_ANSWER_BYTES)}; ask for less, or use application/proto"
        )
    with call.job.hold(_JSON_BYTES_PER_BYTE * size):
        return to_json(response.FromString(call.serialise(response)) if call.appendix else response)


def _envelope(flags: int, data: bytes) -> bytes:
    return _ENVELOPE.pack(flags, len(data)) + data


def _read_envelopes(call: ActiveCall, exchange: Exchange, is_json: bool) -> Iterator[Message]:
    with spooled_body(call, exchange) as file:
        for header in iter(partial(file.read, _ENVELOPE.size), b""):
            flags, length = _ENVELOPE.unpack(header.ljust(_ENVELOPE.size, b"\0"))
            _check_size(length)
            if len(header + (data := file.read(length))) < _ENVELOPE.size + length:
                raise InvalidQueryError("the request ends in the middle of a message")
            yield _decode(call, _inflate(data) if flags & _COMPRESSED else data, is_json)
            call.job.check()


def _inflate(data: bytes) -> bytes:
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 16)
    try:
        inflated = inflater.decompress(data, MAX_MESSAGE_BYTES + 1)
    except zlib.error:
        inflated = b""
    _check_size(len(inflated))
    if not inflater.eof or inflater.unused_data:
        raise InvalidQueryError("the request is not one whole gzip stream")
    return inflated


def _check_size(size: int) -> None:
    if size > MAX_MESSAGE_BYTES:
        raise QueryTooLargeError(
            f"a message is over the limit of {format_bytes(MAX_MESSAGE_BYTES)}"
        )
