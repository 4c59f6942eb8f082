"""Protobuf's JSON mapping, with a short cut for the plain messages that most calls are.

The library takes longer over a small query than all the rest of the call. It still has the last
word: whatever is not plain goes to it, every mistake included.
"""

import json
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from google.protobuf import json_format
from google.protobuf.descriptor import FieldDescriptor as Field
from google.protobuf.message import Message

from beliefd.errors import InvalidQueryError
from beliefd_server.network.quoting import quote

_PLAIN_TYPES: dict[int, tuple[type, ...]] = {
    Field.TYPE_STRING: (str,),
    Field.TYPE_BOOL: (bool,),
    Field.TYPE_DOUBLE: (float, int),
    Field.TYPE_INT32: (int,),
    Field.TYPE_UINT32: (int,),
}


class _PlainField(NamedTuple):
    json_name: str
    types: tuple[type, ...]
    is_repeated: bool
    message: Any
    """The descriptor of its values, if they are messages."""
    oneof: str
    """Its own name, unless it belongs to one."""


class _NotPlainError(Exception):
    pass


def parse_json(data: bytes | str, subject: str = "the request") -> Any:
    try:
        text = data if isinstance(data, str) else data.decode("utf-8-sig")
        value = _DECODER.decode(text)
        if "\\u" in text:  # an escape may be half of a surrogate pair, which is no character
            json.dumps(value, ensure_ascii=False).encode()
    except (ValueError, RecursionError) as error:
        raise InvalidQueryError(f"{subject} is not valid JSON: {error}") from None
    return value


def to_message(fields: Any, kind: type[Message]) -> Message:
    """A field that the message does not have is an error."""
    name = kind.DESCRIPTOR.full_name
    if not isinstance(fields, dict):
        raise InvalidQueryError(f"the request must be a JSON object, with the fields of {name}")
    try:
        _require_plain(fields, kind.DESCRIPTOR)
        return kind(**fields)
    except (_NotPlainError, ValueError, OverflowError):
        pass
    try:
        return json_format.ParseDict(fields, kind())
    except (json_format.ParseError, TypeError, ValueError, OverflowError) as error:
        raise InvalidQueryError(f"the request is not a valid {name}: {error}") from None


def to_json(message: Message) -> bytes:
    try:
        return dump(_plain_dict(message))
    except (_NotPlainError, ValueError):  # the latter for NaN and infinity
        return dump(json_format.MessageToDict(message))


def dump(value: Any) -> bytes:
    return _encode(value).encode()


def is_repeated(field: Any) -> bool:
    return not field.has_presence and field.default_value == []


def _require_plain(fields: dict[str, Any], descriptor: Any) -> None:
    plain, oneofs = _plain_fields(descriptor), set()
    for name, value in fields.items():
        if (field := plain.get(name)) is None or field.is_repeated != (type(value) is list):
            raise _NotPlainError
        for each in value if field.is_repeated else (value,):
            if type(each) not in field.types:
                raise _NotPlainError
            if field.message:
                _require_plain(each, field.message)
        oneofs.add(field.oneof)
    if len(oneofs) < len(fields):
        raise _NotPlainError


def _plain_dict(message: Message) -> dict[str, Any]:
    plain, fields = _plain_fields(message.DESCRIPTOR), {}
    for descriptor, value in message.ListFields():
        if (field := plain.get(descriptor.name)) is None:
            raise _NotPlainError
        if field.message:
            value = list(map(_plain_dict, value)) if field.is_repeated else _plain_dict(value)
        elif field.is_repeated:
            value = value[:]
        fields[field.json_name] = value
    return fields


@cache
def _plain_fields(descriptor: Any) -> dict[str, _PlainField]:
    """Those whose JSON is their Python value."""
    fields = {}
    for field in descriptor.fields:
        inner, oneof = field.message_type, field.containing_oneof or field
        is_ours = inner and inner.file.package == descriptor.file.package
        types: tuple[type, ...] = (dict,) if is_ours and not inner.GetOptions().map_entry else ()
        if types := _PLAIN_TYPES.get(field.type, types):
            fields[field.name] = _PlainField(
                field.json_name, types, is_repeated(field), inner, oneof.name
            )
    return fields


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        repeated = next(name for (name, _), kept in zip(pairs, [*fields, None]) if name != kept)  # noqa: B905
        raise ValueError(f"{quote(repeated)} is given twice in one object")
    return fields


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is no JSON number")


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats, parse_constant=_refuse_constant)
_encode: Callable[[Any], str] = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode
