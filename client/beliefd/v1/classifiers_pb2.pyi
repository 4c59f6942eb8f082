from beliefd.v1 import batch_pb2 as _batch_pb2
from beliefd.v1 import learning_pb2 as _learning_pb2
from beliefd.v1 import reference_pb2 as _reference_pb2
from beliefd.v1 import rows_pb2 as _rows_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ClassifierMethod(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    CLASSIFIER_METHOD_UNSPECIFIED: _ClassVar[ClassifierMethod]
    CLASSIFIER_METHOD_NAIVE: _ClassVar[ClassifierMethod]
    CLASSIFIER_METHOD_TAN: _ClassVar[ClassifierMethod]
    CLASSIFIER_METHOD_SEARCH: _ClassVar[ClassifierMethod]
CLASSIFIER_METHOD_UNSPECIFIED: ClassifierMethod
CLASSIFIER_METHOD_NAIVE: ClassifierMethod
CLASSIFIER_METHOD_TAN: ClassifierMethod
CLASSIFIER_METHOD_SEARCH: ClassifierMethod

class LearnClassifierRequest(_message.Message):
    __slots__ = ("destination", "target", "method", "reading", "estimation", "rows")
    DESTINATION_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    READING_FIELD_NUMBER: _ClassVar[int]
    ESTIMATION_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    destination: _learning_pb2.Destination
    target: str
    method: ClassifierMethod
    reading: _learning_pb2.Reading
    estimation: _learning_pb2.Estimation
    rows: _rows_pb2.Rows
    def __init__(self, destination: _Optional[_Union[_learning_pb2.Destination, _Mapping]] = ..., target: _Optional[str] = ..., method: _Optional[_Union[ClassifierMethod, str]] = ..., reading: _Optional[_Union[_learning_pb2.Reading, _Mapping]] = ..., estimation: _Optional[_Union[_learning_pb2.Estimation, _Mapping]] = ..., rows: _Optional[_Union[_rows_pb2.Rows, _Mapping]] = ...) -> None: ...

class LearnClassifierResponse(_message.Message):
    __slots__ = ("progress", "fit", "target", "method", "edges", "log_losses", "shrinkage")
    class LogLossesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    FIT_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    EDGES_FIELD_NUMBER: _ClassVar[int]
    LOG_LOSSES_FIELD_NUMBER: _ClassVar[int]
    SHRINKAGE_FIELD_NUMBER: _ClassVar[int]
    progress: _learning_pb2.LearningProgress
    fit: _learning_pb2.Fit
    target: str
    method: str
    edges: _containers.RepeatedCompositeFieldContainer[_learning_pb2.Edge]
    log_losses: _containers.ScalarMap[str, float]
    shrinkage: float
    def __init__(self, progress: _Optional[_Union[_learning_pb2.LearningProgress, _Mapping]] = ..., fit: _Optional[_Union[_learning_pb2.Fit, _Mapping]] = ..., target: _Optional[str] = ..., method: _Optional[str] = ..., edges: _Optional[_Iterable[_Union[_learning_pb2.Edge, _Mapping]]] = ..., log_losses: _Optional[_Mapping[str, float]] = ..., shrinkage: _Optional[float] = ...) -> None: ...

class Scoring(_message.Message):
    __slots__ = ("target", "blank_unknown", "positive", "calibration_bins")
    TARGET_FIELD_NUMBER: _ClassVar[int]
    BLANK_UNKNOWN_FIELD_NUMBER: _ClassVar[int]
    POSITIVE_FIELD_NUMBER: _ClassVar[int]
    CALIBRATION_BINS_FIELD_NUMBER: _ClassVar[int]
    target: str
    blank_unknown: bool
    positive: str
    calibration_bins: int
    def __init__(self, target: _Optional[str] = ..., blank_unknown: bool = ..., positive: _Optional[str] = ..., calibration_bins: _Optional[int] = ...) -> None: ...

class EvaluateRequest(_message.Message):
    __slots__ = ("model", "scoring", "reading", "rows")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    SCORING_FIELD_NUMBER: _ClassVar[int]
    READING_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    model: str
    scoring: Scoring
    reading: _learning_pb2.Reading
    rows: _rows_pb2.Rows
    def __init__(self, model: _Optional[str] = ..., scoring: _Optional[_Union[Scoring, _Mapping]] = ..., reading: _Optional[_Union[_learning_pb2.Reading, _Mapping]] = ..., rows: _Optional[_Union[_rows_pb2.Rows, _Mapping]] = ...) -> None: ...

class EvaluateResponse(_message.Message):
    __slots__ = ("model", "evaluation")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    EVALUATION_FIELD_NUMBER: _ClassVar[int]
    model: _reference_pb2.ModelVersion
    evaluation: Evaluation
    def __init__(self, model: _Optional[_Union[_reference_pb2.ModelVersion, _Mapping]] = ..., evaluation: _Optional[_Union[Evaluation, _Mapping]] = ...) -> None: ...

class CrossValidateRequest(_message.Message):
    __slots__ = ("classifier", "structure", "parameters", "scoring", "folds", "seed", "rows")
    CLASSIFIER_FIELD_NUMBER: _ClassVar[int]
    STRUCTURE_FIELD_NUMBER: _ClassVar[int]
    PARAMETERS_FIELD_NUMBER: _ClassVar[int]
    SCORING_FIELD_NUMBER: _ClassVar[int]
    FOLDS_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    classifier: LearnClassifierRequest
    structure: _learning_pb2.LearnStructureRequest
    parameters: _learning_pb2.LearnParametersRequest
    scoring: Scoring
    folds: int
    seed: int
    rows: _rows_pb2.Rows
    def __init__(self, classifier: _Optional[_Union[LearnClassifierRequest, _Mapping]] = ..., structure: _Optional[_Union[_learning_pb2.LearnStructureRequest, _Mapping]] = ..., parameters: _Optional[_Union[_learning_pb2.LearnParametersRequest, _Mapping]] = ..., scoring: _Optional[_Union[Scoring, _Mapping]] = ..., folds: _Optional[int] = ..., seed: _Optional[int] = ..., rows: _Optional[_Union[_rows_pb2.Rows, _Mapping]] = ...) -> None: ...

class CrossValidateResponse(_message.Message):
    __slots__ = ("progress", "evaluation", "folds")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    EVALUATION_FIELD_NUMBER: _ClassVar[int]
    FOLDS_FIELD_NUMBER: _ClassVar[int]
    progress: _learning_pb2.LearningProgress
    evaluation: Evaluation
    folds: _containers.RepeatedCompositeFieldContainer[Scores]
    def __init__(self, progress: _Optional[_Union[_learning_pb2.LearningProgress, _Mapping]] = ..., evaluation: _Optional[_Union[Evaluation, _Mapping]] = ..., folds: _Optional[_Iterable[_Union[Scores, _Mapping]]] = ...) -> None: ...

class Evaluation(_message.Message):
    __slots__ = ("target", "scores", "confusion", "positive", "calibration", "rows", "errors", "blanked", "ruled_out", "ignored")
    TARGET_FIELD_NUMBER: _ClassVar[int]
    SCORES_FIELD_NUMBER: _ClassVar[int]
    CONFUSION_FIELD_NUMBER: _ClassVar[int]
    POSITIVE_FIELD_NUMBER: _ClassVar[int]
    CALIBRATION_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    ERRORS_FIELD_NUMBER: _ClassVar[int]
    BLANKED_FIELD_NUMBER: _ClassVar[int]
    RULED_OUT_FIELD_NUMBER: _ClassVar[int]
    IGNORED_FIELD_NUMBER: _ClassVar[int]
    target: _reference_pb2.Domain
    scores: Scores
    confusion: _containers.RepeatedScalarFieldContainer[float]
    positive: str
    calibration: _containers.RepeatedCompositeFieldContainer[CalibrationBin]
    rows: int
    errors: _containers.RepeatedCompositeFieldContainer[_batch_pb2.RowError]
    blanked: int
    ruled_out: int
    ignored: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, target: _Optional[_Union[_reference_pb2.Domain, _Mapping]] = ..., scores: _Optional[_Union[Scores, _Mapping]] = ..., confusion: _Optional[_Iterable[float]] = ..., positive: _Optional[str] = ..., calibration: _Optional[_Iterable[_Union[CalibrationBin, _Mapping]]] = ..., rows: _Optional[int] = ..., errors: _Optional[_Iterable[_Union[_batch_pb2.RowError, _Mapping]]] = ..., blanked: _Optional[int] = ..., ruled_out: _Optional[int] = ..., ignored: _Optional[_Iterable[str]] = ...) -> None: ...

class Scores(_message.Message):
    __slots__ = ("accuracy", "log_loss", "brier", "auc")
    ACCURACY_FIELD_NUMBER: _ClassVar[int]
    LOG_LOSS_FIELD_NUMBER: _ClassVar[int]
    BRIER_FIELD_NUMBER: _ClassVar[int]
    AUC_FIELD_NUMBER: _ClassVar[int]
    accuracy: float
    log_loss: float
    brier: float
    auc: float
    def __init__(self, accuracy: _Optional[float] = ..., log_loss: _Optional[float] = ..., brier: _Optional[float] = ..., auc: _Optional[float] = ...) -> None: ...

class CalibrationBin(_message.Message):
    __slots__ = ("predicted", "observed", "cases")
    PREDICTED_FIELD_NUMBER: _ClassVar[int]
    OBSERVED_FIELD_NUMBER: _ClassVar[int]
    CASES_FIELD_NUMBER: _ClassVar[int]
    predicted: float
    observed: float
    cases: float
    def __init__(self, predicted: _Optional[float] = ..., observed: _Optional[float] = ..., cases: _Optional[float] = ...) -> None: ...
