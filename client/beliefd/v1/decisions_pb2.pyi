from beliefd.v1 import evidence_pb2 as _evidence_pb2
from beliefd.v1 import reference_pb2 as _reference_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class SolveRequest(_message.Message):
    __slots__ = ("model", "evidence", "do")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    DO_FIELD_NUMBER: _ClassVar[int]
    model: str
    evidence: _containers.RepeatedCompositeFieldContainer[_evidence_pb2.Finding]
    do: _containers.RepeatedCompositeFieldContainer[_evidence_pb2.Finding]
    def __init__(self, model: _Optional[str] = ..., evidence: _Optional[_Iterable[_Union[_evidence_pb2.Finding, _Mapping]]] = ..., do: _Optional[_Iterable[_Union[_evidence_pb2.Finding, _Mapping]]] = ...) -> None: ...

class SolveResponse(_message.Message):
    __slots__ = ("model", "expected_utility", "order", "policies", "options", "best")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_UTILITY_FIELD_NUMBER: _ClassVar[int]
    ORDER_FIELD_NUMBER: _ClassVar[int]
    POLICIES_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    BEST_FIELD_NUMBER: _ClassVar[int]
    model: _reference_pb2.ModelVersion
    expected_utility: float
    order: _containers.RepeatedScalarFieldContainer[str]
    policies: _containers.RepeatedCompositeFieldContainer[Policy]
    options: _containers.RepeatedScalarFieldContainer[float]
    best: str
    def __init__(self, model: _Optional[_Union[_reference_pb2.ModelVersion, _Mapping]] = ..., expected_utility: _Optional[float] = ..., order: _Optional[_Iterable[str]] = ..., policies: _Optional[_Iterable[_Union[Policy, _Mapping]]] = ..., options: _Optional[_Iterable[float]] = ..., best: _Optional[str] = ...) -> None: ...

class Policy(_message.Message):
    __slots__ = ("decision", "known", "codes")
    DECISION_FIELD_NUMBER: _ClassVar[int]
    KNOWN_FIELD_NUMBER: _ClassVar[int]
    CODES_FIELD_NUMBER: _ClassVar[int]
    decision: _reference_pb2.Domain
    known: _containers.RepeatedCompositeFieldContainer[_reference_pb2.Domain]
    codes: bytes
    def __init__(self, decision: _Optional[_Union[_reference_pb2.Domain, _Mapping]] = ..., known: _Optional[_Iterable[_Union[_reference_pb2.Domain, _Mapping]]] = ..., codes: _Optional[bytes] = ...) -> None: ...

class ValueOfObservingRequest(_message.Message):
    __slots__ = ("model", "variables", "before", "evidence", "do")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    VARIABLES_FIELD_NUMBER: _ClassVar[int]
    BEFORE_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    DO_FIELD_NUMBER: _ClassVar[int]
    model: str
    variables: _containers.RepeatedScalarFieldContainer[str]
    before: str
    evidence: _containers.RepeatedCompositeFieldContainer[_evidence_pb2.Finding]
    do: _containers.RepeatedCompositeFieldContainer[_evidence_pb2.Finding]
    def __init__(self, model: _Optional[str] = ..., variables: _Optional[_Iterable[str]] = ..., before: _Optional[str] = ..., evidence: _Optional[_Iterable[_Union[_evidence_pb2.Finding, _Mapping]]] = ..., do: _Optional[_Iterable[_Union[_evidence_pb2.Finding, _Mapping]]] = ...) -> None: ...

class ValueOfObservingResponse(_message.Message):
    __slots__ = ("model", "gain", "expected_utility", "before")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    GAIN_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_UTILITY_FIELD_NUMBER: _ClassVar[int]
    BEFORE_FIELD_NUMBER: _ClassVar[int]
    model: _reference_pb2.ModelVersion
    gain: float
    expected_utility: float
    before: str
    def __init__(self, model: _Optional[_Union[_reference_pb2.ModelVersion, _Mapping]] = ..., gain: _Optional[float] = ..., expected_utility: _Optional[float] = ..., before: _Optional[str] = ...) -> None: ...
