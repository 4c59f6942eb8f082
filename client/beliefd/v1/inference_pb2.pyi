from beliefd.v1 import evidence_pb2 as _evidence_pb2
from beliefd.v1 import graph_pb2 as _graph_pb2
from beliefd.v1 import reference_pb2 as _reference_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Method(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    METHOD_UNSPECIFIED: _ClassVar[Method]
    METHOD_EXACT: _ClassVar[Method]
    METHOD_SAMPLING: _ClassVar[Method]
    METHOD_AUTO: _ClassVar[Method]
METHOD_UNSPECIFIED: Method
METHOD_EXACT: Method
METHOD_SAMPLING: Method
METHOD_AUTO: Method

class PosteriorRequest(_message.Message):
    __slots__ = ("model", "targets", "evidence", "do", "method", "samples", "seed", "no_targets", "known_digest")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    TARGETS_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    DO_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    SAMPLES_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    NO_TARGETS_FIELD_NUMBER: _ClassVar[int]
    KNOWN_DIGEST_FIELD_NUMBER: _ClassVar[int]
    model: str
    targets: _containers.RepeatedScalarFieldContainer[str]
    evidence: _containers.RepeatedCompositeFieldContainer[_evidence_pb2.Finding]
    do: _containers.RepeatedCompositeFieldContainer[_evidence_pb2.Finding]
    method: Method
    samples: int
    seed: int
    no_targets: bool
    known_digest: str
    def __init__(self, model: _Optional[str] = ..., targets: _Optional[_Iterable[str]] = ..., evidence: _Optional[_Iterable[_Union[_evidence_pb2.Finding, _Mapping]]] = ..., do: _Optional[_Iterable[_Union[_evidence_pb2.Finding, _Mapping]]] = ..., method: _Optional[_Union[Method, str]] = ..., samples: _Optional[int] = ..., seed: _Optional[int] = ..., no_targets: bool = ..., known_digest: _Optional[str] = ...) -> None: ...

class PosteriorResponse(_message.Message):
    __slots__ = ("model", "marginals", "log_evidence", "exact", "effective_samples", "packed_probabilities", "domains")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    MARGINALS_FIELD_NUMBER: _ClassVar[int]
    LOG_EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    EXACT_FIELD_NUMBER: _ClassVar[int]
    EFFECTIVE_SAMPLES_FIELD_NUMBER: _ClassVar[int]
    PACKED_PROBABILITIES_FIELD_NUMBER: _ClassVar[int]
    DOMAINS_FIELD_NUMBER: _ClassVar[int]
    model: _reference_pb2.ModelVersion
    marginals: _containers.RepeatedCompositeFieldContainer[Marginal]
    log_evidence: float
    exact: bool
    effective_samples: float
    packed_probabilities: bytes
    domains: _containers.RepeatedCompositeFieldContainer[_reference_pb2.Domain]
    def __init__(self, model: _Optional[_Union[_reference_pb2.ModelVersion, _Mapping]] = ..., marginals: _Optional[_Iterable[_Union[Marginal, _Mapping]]] = ..., log_evidence: _Optional[float] = ..., exact: bool = ..., effective_samples: _Optional[float] = ..., packed_probabilities: _Optional[bytes] = ..., domains: _Optional[_Iterable[_Union[_reference_pb2.Domain, _Mapping]]] = ...) -> None: ...

class Marginal(_message.Message):
    __slots__ = ("variable", "states", "probabilities", "standard_errors", "mixture")
    VARIABLE_FIELD_NUMBER: _ClassVar[int]
    STATES_FIELD_NUMBER: _ClassVar[int]
    PROBABILITIES_FIELD_NUMBER: _ClassVar[int]
    STANDARD_ERRORS_FIELD_NUMBER: _ClassVar[int]
    MIXTURE_FIELD_NUMBER: _ClassVar[int]
    variable: str
    states: _containers.RepeatedScalarFieldContainer[str]
    probabilities: _containers.RepeatedScalarFieldContainer[float]
    standard_errors: _containers.RepeatedScalarFieldContainer[float]
    mixture: Mixture
    def __init__(self, variable: _Optional[str] = ..., states: _Optional[_Iterable[str]] = ..., probabilities: _Optional[_Iterable[float]] = ..., standard_errors: _Optional[_Iterable[float]] = ..., mixture: _Optional[_Union[Mixture, _Mapping]] = ...) -> None: ...

class Mixture(_message.Message):
    __slots__ = ("mean", "variance", "weights", "means", "variances")
    MEAN_FIELD_NUMBER: _ClassVar[int]
    VARIANCE_FIELD_NUMBER: _ClassVar[int]
    WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    MEANS_FIELD_NUMBER: _ClassVar[int]
    VARIANCES_FIELD_NUMBER: _ClassVar[int]
    mean: float
    variance: float
    weights: _containers.RepeatedScalarFieldContainer[float]
    means: _containers.RepeatedScalarFieldContainer[float]
    variances: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, mean: _Optional[float] = ..., variance: _Optional[float] = ..., weights: _Optional[_Iterable[float]] = ..., means: _Optional[_Iterable[float]] = ..., variances: _Optional[_Iterable[float]] = ...) -> None: ...

class JointRequest(_message.Message):
    __slots__ = ("model", "variables", "evidence", "do")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    VARIABLES_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    DO_FIELD_NUMBER: _ClassVar[int]
    model: str
    variables: _containers.RepeatedScalarFieldContainer[str]
    evidence: _containers.RepeatedCompositeFieldContainer[_evidence_pb2.Finding]
    do: _containers.RepeatedCompositeFieldContainer[_evidence_pb2.Finding]
    def __init__(self, model: _Optional[str] = ..., variables: _Optional[_Iterable[str]] = ..., evidence: _Optional[_Iterable[_Union[_evidence_pb2.Finding, _Mapping]]] = ..., do: _Optional[_Iterable[_Union[_evidence_pb2.Finding, _Mapping]]] = ...) -> None: ...

class JointResponse(_message.Message):
    __slots__ = ("model", "axes", "table", "log_evidence")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    AXES_FIELD_NUMBER: _ClassVar[int]
    TABLE_FIELD_NUMBER: _ClassVar[int]
    LOG_EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    model: _reference_pb2.ModelVersion
    axes: _containers.RepeatedCompositeFieldContainer[_reference_pb2.Domain]
    table: _containers.RepeatedScalarFieldContainer[float]
    log_evidence: float
    def __init__(self, model: _Optional[_Union[_reference_pb2.ModelVersion, _Mapping]] = ..., axes: _Optional[_Iterable[_Union[_reference_pb2.Domain, _Mapping]]] = ..., table: _Optional[_Iterable[float]] = ..., log_evidence: _Optional[float] = ...) -> None: ...

class MpeRequest(_message.Message):
    __slots__ = ("model", "evidence", "do", "over", "top", "method", "may_defer_evidence", "known_digest")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    DO_FIELD_NUMBER: _ClassVar[int]
    OVER_FIELD_NUMBER: _ClassVar[int]
    TOP_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    MAY_DEFER_EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    KNOWN_DIGEST_FIELD_NUMBER: _ClassVar[int]
    model: str
    evidence: _containers.RepeatedCompositeFieldContainer[_evidence_pb2.Finding]
    do: _containers.RepeatedCompositeFieldContainer[_evidence_pb2.Finding]
    over: _containers.RepeatedScalarFieldContainer[str]
    top: int
    method: Method
    may_defer_evidence: bool
    known_digest: str
    def __init__(self, model: _Optional[str] = ..., evidence: _Optional[_Iterable[_Union[_evidence_pb2.Finding, _Mapping]]] = ..., do: _Optional[_Iterable[_Union[_evidence_pb2.Finding, _Mapping]]] = ..., over: _Optional[_Iterable[str]] = ..., top: _Optional[int] = ..., method: _Optional[_Union[Method, str]] = ..., may_defer_evidence: bool = ..., known_digest: _Optional[str] = ...) -> None: ...

class MpeResponse(_message.Message):
    __slots__ = ("model", "variables", "explanations", "log_evidence", "proved", "log_upper_bound", "evidence_deferred", "domains")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    VARIABLES_FIELD_NUMBER: _ClassVar[int]
    EXPLANATIONS_FIELD_NUMBER: _ClassVar[int]
    LOG_EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    PROVED_FIELD_NUMBER: _ClassVar[int]
    LOG_UPPER_BOUND_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_DEFERRED_FIELD_NUMBER: _ClassVar[int]
    DOMAINS_FIELD_NUMBER: _ClassVar[int]
    model: _reference_pb2.ModelVersion
    variables: _containers.RepeatedScalarFieldContainer[str]
    explanations: _containers.RepeatedCompositeFieldContainer[Explanation]
    log_evidence: float
    proved: bool
    log_upper_bound: float
    evidence_deferred: bool
    domains: _containers.RepeatedCompositeFieldContainer[_reference_pb2.Domain]
    def __init__(self, model: _Optional[_Union[_reference_pb2.ModelVersion, _Mapping]] = ..., variables: _Optional[_Iterable[str]] = ..., explanations: _Optional[_Iterable[_Union[Explanation, _Mapping]]] = ..., log_evidence: _Optional[float] = ..., proved: bool = ..., log_upper_bound: _Optional[float] = ..., evidence_deferred: bool = ..., domains: _Optional[_Iterable[_Union[_reference_pb2.Domain, _Mapping]]] = ...) -> None: ...

class Explanation(_message.Message):
    __slots__ = ("states", "log_joint", "probability", "packed_states")
    STATES_FIELD_NUMBER: _ClassVar[int]
    LOG_JOINT_FIELD_NUMBER: _ClassVar[int]
    PROBABILITY_FIELD_NUMBER: _ClassVar[int]
    PACKED_STATES_FIELD_NUMBER: _ClassVar[int]
    states: _containers.RepeatedScalarFieldContainer[str]
    log_joint: float
    probability: float
    packed_states: bytes
    def __init__(self, states: _Optional[_Iterable[str]] = ..., log_joint: _Optional[float] = ..., probability: _Optional[float] = ..., packed_states: _Optional[bytes] = ...) -> None: ...

class QueryRequest(_message.Message):
    __slots__ = ("queries", "key", "cancel")
    QUERIES_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    CANCEL_FIELD_NUMBER: _ClassVar[int]
    queries: _containers.RepeatedCompositeFieldContainer[BundledQuery]
    key: str
    cancel: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, queries: _Optional[_Iterable[_Union[BundledQuery, _Mapping]]] = ..., key: _Optional[str] = ..., cancel: _Optional[_Iterable[int]] = ...) -> None: ...

class BundledQuery(_message.Message):
    __slots__ = ("posterior", "joint", "mpe", "independence", "timeout_seconds")
    POSTERIOR_FIELD_NUMBER: _ClassVar[int]
    JOINT_FIELD_NUMBER: _ClassVar[int]
    MPE_FIELD_NUMBER: _ClassVar[int]
    INDEPENDENCE_FIELD_NUMBER: _ClassVar[int]
    TIMEOUT_SECONDS_FIELD_NUMBER: _ClassVar[int]
    posterior: PosteriorRequest
    joint: JointRequest
    mpe: MpeRequest
    independence: _graph_pb2.IndependenceRequest
    timeout_seconds: float
    def __init__(self, posterior: _Optional[_Union[PosteriorRequest, _Mapping]] = ..., joint: _Optional[_Union[JointRequest, _Mapping]] = ..., mpe: _Optional[_Union[MpeRequest, _Mapping]] = ..., independence: _Optional[_Union[_graph_pb2.IndependenceRequest, _Mapping]] = ..., timeout_seconds: _Optional[float] = ...) -> None: ...

class QueryResponse(_message.Message):
    __slots__ = ("answers",)
    ANSWERS_FIELD_NUMBER: _ClassVar[int]
    answers: _containers.RepeatedCompositeFieldContainer[BundledAnswer]
    def __init__(self, answers: _Optional[_Iterable[_Union[BundledAnswer, _Mapping]]] = ...) -> None: ...

class BundledAnswer(_message.Message):
    __slots__ = ("index", "posterior", "joint", "mpe", "independence", "error")
    INDEX_FIELD_NUMBER: _ClassVar[int]
    POSTERIOR_FIELD_NUMBER: _ClassVar[int]
    JOINT_FIELD_NUMBER: _ClassVar[int]
    MPE_FIELD_NUMBER: _ClassVar[int]
    INDEPENDENCE_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    index: int
    posterior: PosteriorResponse
    joint: JointResponse
    mpe: MpeResponse
    independence: _graph_pb2.IndependenceResponse
    error: QueryError
    def __init__(self, index: _Optional[int] = ..., posterior: _Optional[_Union[PosteriorResponse, _Mapping]] = ..., joint: _Optional[_Union[JointResponse, _Mapping]] = ..., mpe: _Optional[_Union[MpeResponse, _Mapping]] = ..., independence: _Optional[_Union[_graph_pb2.IndependenceResponse, _Mapping]] = ..., error: _Optional[_Union[QueryError, _Mapping]] = ...) -> None: ...

class QueryError(_message.Message):
    __slots__ = ("reason", "message", "findings", "code")
    REASON_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    FINDINGS_FIELD_NUMBER: _ClassVar[int]
    CODE_FIELD_NUMBER: _ClassVar[int]
    reason: str
    message: str
    findings: _containers.RepeatedScalarFieldContainer[str]
    code: int
    def __init__(self, reason: _Optional[str] = ..., message: _Optional[str] = ..., findings: _Optional[_Iterable[str]] = ..., code: _Optional[int] = ...) -> None: ...
