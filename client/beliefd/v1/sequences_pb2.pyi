from beliefd.v1 import batch_pb2 as _batch_pb2
from beliefd.v1 import evidence_pb2 as _evidence_pb2
from beliefd.v1 import learning_pb2 as _learning_pb2
from beliefd.v1 import rows_pb2 as _rows_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class StepReading(_message.Message):
    __slots__ = ("by", "ignore", "blank_unknown")
    BY_FIELD_NUMBER: _ClassVar[int]
    IGNORE_FIELD_NUMBER: _ClassVar[int]
    BLANK_UNKNOWN_FIELD_NUMBER: _ClassVar[int]
    by: str
    ignore: _containers.RepeatedScalarFieldContainer[str]
    blank_unknown: bool
    def __init__(self, by: _Optional[str] = ..., ignore: _Optional[_Iterable[str]] = ..., blank_unknown: bool = ...) -> None: ...

class FilterRequest(_message.Message):
    __slots__ = ("model", "targets", "do", "resume", "rows", "reading")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    TARGETS_FIELD_NUMBER: _ClassVar[int]
    DO_FIELD_NUMBER: _ClassVar[int]
    RESUME_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    READING_FIELD_NUMBER: _ClassVar[int]
    model: str
    targets: _containers.RepeatedScalarFieldContainer[str]
    do: _containers.RepeatedCompositeFieldContainer[_evidence_pb2.Finding]
    resume: str
    rows: _rows_pb2.Rows
    reading: StepReading
    def __init__(self, model: _Optional[str] = ..., targets: _Optional[_Iterable[str]] = ..., do: _Optional[_Iterable[_Union[_evidence_pb2.Finding, _Mapping]]] = ..., resume: _Optional[str] = ..., rows: _Optional[_Union[_rows_pb2.Rows, _Mapping]] = ..., reading: _Optional[_Union[StepReading, _Mapping]] = ...) -> None: ...

class FilterResponse(_message.Message):
    __slots__ = ("progress", "probabilities", "step_log_evidence", "log_evidence", "resume", "first_step")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    PROBABILITIES_FIELD_NUMBER: _ClassVar[int]
    STEP_LOG_EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    LOG_EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    RESUME_FIELD_NUMBER: _ClassVar[int]
    FIRST_STEP_FIELD_NUMBER: _ClassVar[int]
    progress: _batch_pb2.BatchProgress
    probabilities: bytes
    step_log_evidence: bytes
    log_evidence: float
    resume: str
    first_step: int
    def __init__(self, progress: _Optional[_Union[_batch_pb2.BatchProgress, _Mapping]] = ..., probabilities: _Optional[bytes] = ..., step_log_evidence: _Optional[bytes] = ..., log_evidence: _Optional[float] = ..., resume: _Optional[str] = ..., first_step: _Optional[int] = ...) -> None: ...

class SmoothRequest(_message.Message):
    __slots__ = ("model", "targets", "do", "rows", "reading")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    TARGETS_FIELD_NUMBER: _ClassVar[int]
    DO_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    READING_FIELD_NUMBER: _ClassVar[int]
    model: str
    targets: _containers.RepeatedScalarFieldContainer[str]
    do: _containers.RepeatedCompositeFieldContainer[_evidence_pb2.Finding]
    rows: _rows_pb2.Rows
    reading: StepReading
    def __init__(self, model: _Optional[str] = ..., targets: _Optional[_Iterable[str]] = ..., do: _Optional[_Iterable[_Union[_evidence_pb2.Finding, _Mapping]]] = ..., rows: _Optional[_Union[_rows_pb2.Rows, _Mapping]] = ..., reading: _Optional[_Union[StepReading, _Mapping]] = ...) -> None: ...

class SmoothResponse(_message.Message):
    __slots__ = ("progress", "probabilities", "step_log_evidence", "log_evidence")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    PROBABILITIES_FIELD_NUMBER: _ClassVar[int]
    STEP_LOG_EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    LOG_EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    progress: _batch_pb2.BatchProgress
    probabilities: bytes
    step_log_evidence: bytes
    log_evidence: float
    def __init__(self, progress: _Optional[_Union[_batch_pb2.BatchProgress, _Mapping]] = ..., probabilities: _Optional[bytes] = ..., step_log_evidence: _Optional[bytes] = ..., log_evidence: _Optional[float] = ...) -> None: ...

class MostLikelyPathRequest(_message.Message):
    __slots__ = ("model", "over", "do", "rows", "reading")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    OVER_FIELD_NUMBER: _ClassVar[int]
    DO_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    READING_FIELD_NUMBER: _ClassVar[int]
    model: str
    over: _containers.RepeatedScalarFieldContainer[str]
    do: _containers.RepeatedCompositeFieldContainer[_evidence_pb2.Finding]
    rows: _rows_pb2.Rows
    reading: StepReading
    def __init__(self, model: _Optional[str] = ..., over: _Optional[_Iterable[str]] = ..., do: _Optional[_Iterable[_Union[_evidence_pb2.Finding, _Mapping]]] = ..., rows: _Optional[_Union[_rows_pb2.Rows, _Mapping]] = ..., reading: _Optional[_Union[StepReading, _Mapping]] = ...) -> None: ...

class MostLikelyPathResponse(_message.Message):
    __slots__ = ("progress", "codes", "log_joint", "log_evidence")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    CODES_FIELD_NUMBER: _ClassVar[int]
    LOG_JOINT_FIELD_NUMBER: _ClassVar[int]
    LOG_EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    progress: _batch_pb2.BatchProgress
    codes: bytes
    log_joint: float
    log_evidence: float
    def __init__(self, progress: _Optional[_Union[_batch_pb2.BatchProgress, _Mapping]] = ..., codes: _Optional[bytes] = ..., log_joint: _Optional[float] = ..., log_evidence: _Optional[float] = ...) -> None: ...

class SampleSequencesRequest(_message.Message):
    __slots__ = ("model", "count", "seed", "do", "rows", "reading")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    DO_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    READING_FIELD_NUMBER: _ClassVar[int]
    model: str
    count: int
    seed: int
    do: _containers.RepeatedCompositeFieldContainer[_evidence_pb2.Finding]
    rows: _rows_pb2.Rows
    reading: StepReading
    def __init__(self, model: _Optional[str] = ..., count: _Optional[int] = ..., seed: _Optional[int] = ..., do: _Optional[_Iterable[_Union[_evidence_pb2.Finding, _Mapping]]] = ..., rows: _Optional[_Union[_rows_pb2.Rows, _Mapping]] = ..., reading: _Optional[_Union[StepReading, _Mapping]] = ...) -> None: ...

class SampleSequencesResponse(_message.Message):
    __slots__ = ("progress", "codes", "values")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    CODES_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    progress: _batch_pb2.BatchProgress
    codes: bytes
    values: bytes
    def __init__(self, progress: _Optional[_Union[_batch_pb2.BatchProgress, _Mapping]] = ..., codes: _Optional[bytes] = ..., values: _Optional[bytes] = ...) -> None: ...

class LearnSequencesRequest(_message.Message):
    __slots__ = ("destination", "like", "tables", "by", "fixed", "keep_zeros", "restarts", "estimation", "rows", "reading")
    DESTINATION_FIELD_NUMBER: _ClassVar[int]
    LIKE_FIELD_NUMBER: _ClassVar[int]
    TABLES_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    FIXED_FIELD_NUMBER: _ClassVar[int]
    KEEP_ZEROS_FIELD_NUMBER: _ClassVar[int]
    RESTARTS_FIELD_NUMBER: _ClassVar[int]
    ESTIMATION_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    READING_FIELD_NUMBER: _ClassVar[int]
    destination: _learning_pb2.Destination
    like: str
    tables: int
    by: str
    fixed: _containers.RepeatedScalarFieldContainer[str]
    keep_zeros: bool
    restarts: int
    estimation: _learning_pb2.Estimation
    rows: _rows_pb2.Rows
    reading: _learning_pb2.Reading
    def __init__(self, destination: _Optional[_Union[_learning_pb2.Destination, _Mapping]] = ..., like: _Optional[str] = ..., tables: _Optional[int] = ..., by: _Optional[str] = ..., fixed: _Optional[_Iterable[str]] = ..., keep_zeros: bool = ..., restarts: _Optional[int] = ..., estimation: _Optional[_Union[_learning_pb2.Estimation, _Mapping]] = ..., rows: _Optional[_Union[_rows_pb2.Rows, _Mapping]] = ..., reading: _Optional[_Union[_learning_pb2.Reading, _Mapping]] = ...) -> None: ...

class LearnSequencesResponse(_message.Message):
    __slots__ = ("progress", "fit")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    FIT_FIELD_NUMBER: _ClassVar[int]
    progress: _learning_pb2.LearningProgress
    fit: _learning_pb2.Fit
    def __init__(self, progress: _Optional[_Union[_learning_pb2.LearningProgress, _Mapping]] = ..., fit: _Optional[_Union[_learning_pb2.Fit, _Mapping]] = ...) -> None: ...
