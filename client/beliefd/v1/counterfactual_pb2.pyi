from beliefd.v1 import evidence_pb2 as _evidence_pb2
from beliefd.v1 import inference_pb2 as _inference_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class CounterfactualRequest(_message.Message):
    __slots__ = ("model", "targets", "evidence", "do")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    TARGETS_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    DO_FIELD_NUMBER: _ClassVar[int]
    model: str
    targets: _containers.RepeatedScalarFieldContainer[str]
    evidence: _containers.RepeatedCompositeFieldContainer[_evidence_pb2.Finding]
    do: _containers.RepeatedCompositeFieldContainer[_evidence_pb2.Finding]
    def __init__(self, model: _Optional[str] = ..., targets: _Optional[_Iterable[str]] = ..., evidence: _Optional[_Iterable[_Union[_evidence_pb2.Finding, _Mapping]]] = ..., do: _Optional[_Iterable[_Union[_evidence_pb2.Finding, _Mapping]]] = ...) -> None: ...

class CounterfactualResponse(_message.Message):
    __slots__ = ("posterior",)
    POSTERIOR_FIELD_NUMBER: _ClassVar[int]
    posterior: _inference_pb2.PosteriorResponse
    def __init__(self, posterior: _Optional[_Union[_inference_pb2.PosteriorResponse, _Mapping]] = ...) -> None: ...
