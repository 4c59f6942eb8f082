from beliefd.v1 import evidence_pb2 as _evidence_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Rows(_message.Message):
    __slots__ = ("columns", "file", "more")
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    FILE_FIELD_NUMBER: _ClassVar[int]
    MORE_FIELD_NUMBER: _ClassVar[int]
    columns: Columns
    file: FilePiece
    more: bool
    def __init__(self, columns: _Optional[_Union[Columns, _Mapping]] = ..., file: _Optional[_Union[FilePiece, _Mapping]] = ..., more: bool = ...) -> None: ...

class Columns(_message.Message):
    __slots__ = ("count", "columns")
    COUNT_FIELD_NUMBER: _ClassVar[int]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    count: int
    columns: _containers.RepeatedCompositeFieldContainer[Column]
    def __init__(self, count: _Optional[int] = ..., columns: _Optional[_Iterable[_Union[Column, _Mapping]]] = ...) -> None: ...

class Column(_message.Message):
    __slots__ = ("name", "texts", "numbers", "codes", "declared", "has_nan", "uncertain")
    NAME_FIELD_NUMBER: _ClassVar[int]
    TEXTS_FIELD_NUMBER: _ClassVar[int]
    NUMBERS_FIELD_NUMBER: _ClassVar[int]
    CODES_FIELD_NUMBER: _ClassVar[int]
    DECLARED_FIELD_NUMBER: _ClassVar[int]
    HAS_NAN_FIELD_NUMBER: _ClassVar[int]
    UNCERTAIN_FIELD_NUMBER: _ClassVar[int]
    name: str
    texts: _containers.RepeatedScalarFieldContainer[str]
    numbers: _containers.RepeatedScalarFieldContainer[float]
    codes: bytes
    declared: bool
    has_nan: bool
    uncertain: _containers.RepeatedCompositeFieldContainer[_evidence_pb2.Finding]
    def __init__(self, name: _Optional[str] = ..., texts: _Optional[_Iterable[str]] = ..., numbers: _Optional[_Iterable[float]] = ..., codes: _Optional[bytes] = ..., declared: bool = ..., has_nan: bool = ..., uncertain: _Optional[_Iterable[_Union[_evidence_pb2.Finding, _Mapping]]] = ...) -> None: ...

class FilePiece(_message.Message):
    __slots__ = ("name", "data", "encoding")
    NAME_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    ENCODING_FIELD_NUMBER: _ClassVar[int]
    name: str
    data: bytes
    encoding: str
    def __init__(self, name: _Optional[str] = ..., data: _Optional[bytes] = ..., encoding: _Optional[str] = ...) -> None: ...
