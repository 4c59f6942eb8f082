from beliefd.v1 import evidence_pb2 as _evidence_pb2
from beliefd.v1 import reference_pb2 as _reference_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class DrawRequest(_message.Message):
    __slots__ = ("model", "evidence", "do", "around", "depth", "between", "no_bars", "no_positions")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    DO_FIELD_NUMBER: _ClassVar[int]
    AROUND_FIELD_NUMBER: _ClassVar[int]
    DEPTH_FIELD_NUMBER: _ClassVar[int]
    BETWEEN_FIELD_NUMBER: _ClassVar[int]
    NO_BARS_FIELD_NUMBER: _ClassVar[int]
    NO_POSITIONS_FIELD_NUMBER: _ClassVar[int]
    model: str
    evidence: _containers.RepeatedCompositeFieldContainer[_evidence_pb2.Finding]
    do: _containers.RepeatedCompositeFieldContainer[_evidence_pb2.Finding]
    around: _containers.RepeatedScalarFieldContainer[str]
    depth: int
    between: _containers.RepeatedScalarFieldContainer[str]
    no_bars: bool
    no_positions: bool
    def __init__(self, model: _Optional[str] = ..., evidence: _Optional[_Iterable[_Union[_evidence_pb2.Finding, _Mapping]]] = ..., do: _Optional[_Iterable[_Union[_evidence_pb2.Finding, _Mapping]]] = ..., around: _Optional[_Iterable[str]] = ..., depth: _Optional[int] = ..., between: _Optional[_Iterable[str]] = ..., no_bars: bool = ..., no_positions: bool = ...) -> None: ...

class DrawResponse(_message.Message):
    __slots__ = ("model", "svg", "variables")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    SVG_FIELD_NUMBER: _ClassVar[int]
    VARIABLES_FIELD_NUMBER: _ClassVar[int]
    model: _reference_pb2.ModelVersion
    svg: str
    variables: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, model: _Optional[_Union[_reference_pb2.ModelVersion, _Mapping]] = ..., svg: _Optional[str] = ..., variables: _Optional[_Iterable[str]] = ...) -> None: ...
