from beliefd.v1 import evidence_pb2 as _evidence_pb2
from beliefd.v1 import reference_pb2 as _reference_pb2
from beliefd.v1 import rows_pb2 as _rows_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class PosteriorBatchRequest(_message.Message):
    __slots__ = ("model", "targets", "do", "conflict", "rows", "blank_unknown")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    TARGETS_FIELD_NUMBER: _ClassVar[int]
    DO_FIELD_NUMBER: _ClassVar[int]
    CONFLICT_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    BLANK_UNKNOWN_FIELD_NUMBER: _ClassVar[int]
    model: str
    targets: _containers.RepeatedScalarFieldContainer[str]
    do: _containers.RepeatedCompositeFieldContainer[_evidence_pb2.Finding]
    conflict: bool
    rows: _rows_pb2.Rows
    blank_unknown: bool
    def __init__(self, model: _Optional[str] = ..., targets: _Optional[_Iterable[str]] = ..., do: _Optional[_Iterable[_Union[_evidence_pb2.Finding, _Mapping]]] = ..., conflict: bool = ..., rows: _Optional[_Union[_rows_pb2.Rows, _Mapping]] = ..., blank_unknown: bool = ...) -> None: ...

class PosteriorBatchResponse(_message.Message):
    __slots__ = ("progress", "probabilities", "log_evidence", "conflict")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    PROBABILITIES_FIELD_NUMBER: _ClassVar[int]
    LOG_EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    CONFLICT_FIELD_NUMBER: _ClassVar[int]
    progress: BatchProgress
    probabilities: bytes
    log_evidence: bytes
    conflict: bytes
    def __init__(self, progress: _Optional[_Union[BatchProgress, _Mapping]] = ..., probabilities: _Optional[bytes] = ..., log_evidence: _Optional[bytes] = ..., conflict: _Optional[bytes] = ...) -> None: ...

class MpeBatchRequest(_message.Message):
    __slots__ = ("model", "do", "rows", "blank_unknown")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    DO_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    BLANK_UNKNOWN_FIELD_NUMBER: _ClassVar[int]
    model: str
    do: _containers.RepeatedCompositeFieldContainer[_evidence_pb2.Finding]
    rows: _rows_pb2.Rows
    blank_unknown: bool
    def __init__(self, model: _Optional[str] = ..., do: _Optional[_Iterable[_Union[_evidence_pb2.Finding, _Mapping]]] = ..., rows: _Optional[_Union[_rows_pb2.Rows, _Mapping]] = ..., blank_unknown: bool = ...) -> None: ...

class MpeBatchResponse(_message.Message):
    __slots__ = ("progress", "codes", "log_joint")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    CODES_FIELD_NUMBER: _ClassVar[int]
    LOG_JOINT_FIELD_NUMBER: _ClassVar[int]
    progress: BatchProgress
    codes: bytes
    log_joint: bytes
    def __init__(self, progress: _Optional[_Union[BatchProgress, _Mapping]] = ..., codes: _Optional[bytes] = ..., log_joint: _Optional[bytes] = ...) -> None: ...

class SolveBatchRequest(_message.Message):
    __slots__ = ("model", "do", "rows", "blank_unknown")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    DO_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    BLANK_UNKNOWN_FIELD_NUMBER: _ClassVar[int]
    model: str
    do: _containers.RepeatedCompositeFieldContainer[_evidence_pb2.Finding]
    rows: _rows_pb2.Rows
    blank_unknown: bool
    def __init__(self, model: _Optional[str] = ..., do: _Optional[_Iterable[_Union[_evidence_pb2.Finding, _Mapping]]] = ..., rows: _Optional[_Union[_rows_pb2.Rows, _Mapping]] = ..., blank_unknown: bool = ...) -> None: ...

class SolveBatchResponse(_message.Message):
    __slots__ = ("progress", "expected_utility", "options", "best")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_UTILITY_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    BEST_FIELD_NUMBER: _ClassVar[int]
    progress: BatchProgress
    expected_utility: bytes
    options: bytes
    best: bytes
    def __init__(self, progress: _Optional[_Union[BatchProgress, _Mapping]] = ..., expected_utility: _Optional[bytes] = ..., options: _Optional[bytes] = ..., best: _Optional[bytes] = ...) -> None: ...

class BatchProgress(_message.Message):
    __slots__ = ("model", "variables", "rows", "errors", "ignored", "warnings", "total_rows", "followed_policy", "blanked", "steps")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    VARIABLES_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    ERRORS_FIELD_NUMBER: _ClassVar[int]
    IGNORED_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    TOTAL_ROWS_FIELD_NUMBER: _ClassVar[int]
    FOLLOWED_POLICY_FIELD_NUMBER: _ClassVar[int]
    BLANKED_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    model: _reference_pb2.ModelVersion
    variables: _containers.RepeatedCompositeFieldContainer[_reference_pb2.Domain]
    rows: int
    errors: _containers.RepeatedCompositeFieldContainer[RowError]
    ignored: _containers.RepeatedScalarFieldContainer[str]
    warnings: _containers.RepeatedScalarFieldContainer[str]
    total_rows: int
    followed_policy: _containers.RepeatedScalarFieldContainer[str]
    blanked: _containers.RepeatedCompositeFieldContainer[Blanked]
    steps: bytes
    def __init__(self, model: _Optional[_Union[_reference_pb2.ModelVersion, _Mapping]] = ..., variables: _Optional[_Iterable[_Union[_reference_pb2.Domain, _Mapping]]] = ..., rows: _Optional[int] = ..., errors: _Optional[_Iterable[_Union[RowError, _Mapping]]] = ..., ignored: _Optional[_Iterable[str]] = ..., warnings: _Optional[_Iterable[str]] = ..., total_rows: _Optional[int] = ..., followed_policy: _Optional[_Iterable[str]] = ..., blanked: _Optional[_Iterable[_Union[Blanked, _Mapping]]] = ..., steps: _Optional[bytes] = ...) -> None: ...

class Blanked(_message.Message):
    __slots__ = ("variable", "rows")
    VARIABLE_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    variable: str
    rows: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, variable: _Optional[str] = ..., rows: _Optional[_Iterable[int]] = ...) -> None: ...

class RowError(_message.Message):
    __slots__ = ("rows", "reason", "message", "findings")
    ROWS_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    FINDINGS_FIELD_NUMBER: _ClassVar[int]
    rows: _containers.RepeatedScalarFieldContainer[int]
    reason: str
    message: str
    findings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, rows: _Optional[_Iterable[int]] = ..., reason: _Optional[str] = ..., message: _Optional[str] = ..., findings: _Optional[_Iterable[str]] = ...) -> None: ...
