from beliefd.v1 import evidence_pb2 as _evidence_pb2
from beliefd.v1 import inference_pb2 as _inference_pb2
from beliefd.v1 import reference_pb2 as _reference_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ValueOfInformationRequest(_message.Message):
    __slots__ = ("model", "targets", "evidence", "do", "candidates", "costs", "actions")
    class CostsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    MODEL_FIELD_NUMBER: _ClassVar[int]
    TARGETS_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    DO_FIELD_NUMBER: _ClassVar[int]
    CANDIDATES_FIELD_NUMBER: _ClassVar[int]
    COSTS_FIELD_NUMBER: _ClassVar[int]
    ACTIONS_FIELD_NUMBER: _ClassVar[int]
    model: str
    targets: _containers.RepeatedScalarFieldContainer[str]
    evidence: _containers.RepeatedCompositeFieldContainer[_evidence_pb2.Finding]
    do: _containers.RepeatedCompositeFieldContainer[_evidence_pb2.Finding]
    candidates: Candidates
    costs: _containers.ScalarMap[str, float]
    actions: _containers.RepeatedCompositeFieldContainer[Action]
    def __init__(self, model: _Optional[str] = ..., targets: _Optional[_Iterable[str]] = ..., evidence: _Optional[_Iterable[_Union[_evidence_pb2.Finding, _Mapping]]] = ..., do: _Optional[_Iterable[_Union[_evidence_pb2.Finding, _Mapping]]] = ..., candidates: _Optional[_Union[Candidates, _Mapping]] = ..., costs: _Optional[_Mapping[str, float]] = ..., actions: _Optional[_Iterable[_Union[Action, _Mapping]]] = ...) -> None: ...

class Candidates(_message.Message):
    __slots__ = ("variables",)
    VARIABLES_FIELD_NUMBER: _ClassVar[int]
    variables: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, variables: _Optional[_Iterable[str]] = ...) -> None: ...

class ValueOfInformationResponse(_message.Message):
    __slots__ = ("model", "targets", "tests", "probabilities", "posteriors", "faults")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    TARGETS_FIELD_NUMBER: _ClassVar[int]
    TESTS_FIELD_NUMBER: _ClassVar[int]
    PROBABILITIES_FIELD_NUMBER: _ClassVar[int]
    POSTERIORS_FIELD_NUMBER: _ClassVar[int]
    FAULTS_FIELD_NUMBER: _ClassVar[int]
    model: _reference_pb2.ModelVersion
    targets: _containers.RepeatedCompositeFieldContainer[_inference_pb2.Marginal]
    tests: _containers.RepeatedCompositeFieldContainer[Test]
    probabilities: _containers.RepeatedScalarFieldContainer[float]
    posteriors: _containers.RepeatedScalarFieldContainer[float]
    faults: _containers.RepeatedCompositeFieldContainer[Fault]
    def __init__(self, model: _Optional[_Union[_reference_pb2.ModelVersion, _Mapping]] = ..., targets: _Optional[_Iterable[_Union[_inference_pb2.Marginal, _Mapping]]] = ..., tests: _Optional[_Iterable[_Union[Test, _Mapping]]] = ..., probabilities: _Optional[_Iterable[float]] = ..., posteriors: _Optional[_Iterable[float]] = ..., faults: _Optional[_Iterable[_Union[Fault, _Mapping]]] = ...) -> None: ...

class Fault(_message.Message):
    __slots__ = ("variable", "state", "probability")
    VARIABLE_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    PROBABILITY_FIELD_NUMBER: _ClassVar[int]
    variable: str
    state: str
    probability: float
    def __init__(self, variable: _Optional[str] = ..., state: _Optional[str] = ..., probability: _Optional[float] = ...) -> None: ...

class Test(_message.Message):
    __slots__ = ("variable", "outcomes", "bits", "cost", "value", "actions")
    VARIABLE_FIELD_NUMBER: _ClassVar[int]
    OUTCOMES_FIELD_NUMBER: _ClassVar[int]
    BITS_FIELD_NUMBER: _ClassVar[int]
    COST_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    ACTIONS_FIELD_NUMBER: _ClassVar[int]
    variable: str
    outcomes: _containers.RepeatedScalarFieldContainer[str]
    bits: float
    cost: float
    value: float
    actions: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, variable: _Optional[str] = ..., outcomes: _Optional[_Iterable[str]] = ..., bits: _Optional[float] = ..., cost: _Optional[float] = ..., value: _Optional[float] = ..., actions: _Optional[_Iterable[str]] = ...) -> None: ...

class DecideRequest(_message.Message):
    __slots__ = ("model", "target", "actions", "evidence", "do")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    ACTIONS_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    DO_FIELD_NUMBER: _ClassVar[int]
    model: str
    target: str
    actions: _containers.RepeatedCompositeFieldContainer[Action]
    evidence: _containers.RepeatedCompositeFieldContainer[_evidence_pb2.Finding]
    do: _containers.RepeatedCompositeFieldContainer[_evidence_pb2.Finding]
    def __init__(self, model: _Optional[str] = ..., target: _Optional[str] = ..., actions: _Optional[_Iterable[_Union[Action, _Mapping]]] = ..., evidence: _Optional[_Iterable[_Union[_evidence_pb2.Finding, _Mapping]]] = ..., do: _Optional[_Iterable[_Union[_evidence_pb2.Finding, _Mapping]]] = ...) -> None: ...

class Action(_message.Message):
    __slots__ = ("name", "payoffs", "payoff")
    class PayoffsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    NAME_FIELD_NUMBER: _ClassVar[int]
    PAYOFFS_FIELD_NUMBER: _ClassVar[int]
    PAYOFF_FIELD_NUMBER: _ClassVar[int]
    name: str
    payoffs: _containers.ScalarMap[str, float]
    payoff: float
    def __init__(self, name: _Optional[str] = ..., payoffs: _Optional[_Mapping[str, float]] = ..., payoff: _Optional[float] = ...) -> None: ...

class DecideResponse(_message.Message):
    __slots__ = ("model", "action", "expected", "posterior")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    ACTION_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_FIELD_NUMBER: _ClassVar[int]
    POSTERIOR_FIELD_NUMBER: _ClassVar[int]
    model: _reference_pb2.ModelVersion
    action: str
    expected: _containers.RepeatedScalarFieldContainer[float]
    posterior: _inference_pb2.Marginal
    def __init__(self, model: _Optional[_Union[_reference_pb2.ModelVersion, _Mapping]] = ..., action: _Optional[str] = ..., expected: _Optional[_Iterable[float]] = ..., posterior: _Optional[_Union[_inference_pb2.Marginal, _Mapping]] = ...) -> None: ...

class ExplainEvidenceRequest(_message.Message):
    __slots__ = ("model", "target", "evidence", "do")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    DO_FIELD_NUMBER: _ClassVar[int]
    model: str
    target: str
    evidence: _containers.RepeatedCompositeFieldContainer[_evidence_pb2.Finding]
    do: _containers.RepeatedCompositeFieldContainer[_evidence_pb2.Finding]
    def __init__(self, model: _Optional[str] = ..., target: _Optional[str] = ..., evidence: _Optional[_Iterable[_Union[_evidence_pb2.Finding, _Mapping]]] = ..., do: _Optional[_Iterable[_Union[_evidence_pb2.Finding, _Mapping]]] = ...) -> None: ...

class ExplainEvidenceResponse(_message.Message):
    __slots__ = ("model", "posterior", "impacts", "conflict", "log_evidence", "state", "rarity", "at_odds")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    POSTERIOR_FIELD_NUMBER: _ClassVar[int]
    IMPACTS_FIELD_NUMBER: _ClassVar[int]
    CONFLICT_FIELD_NUMBER: _ClassVar[int]
    LOG_EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    RARITY_FIELD_NUMBER: _ClassVar[int]
    AT_ODDS_FIELD_NUMBER: _ClassVar[int]
    model: _reference_pb2.ModelVersion
    posterior: _inference_pb2.Marginal
    impacts: _containers.RepeatedCompositeFieldContainer[Impact]
    conflict: float
    log_evidence: float
    state: str
    rarity: float
    at_odds: bool
    def __init__(self, model: _Optional[_Union[_reference_pb2.ModelVersion, _Mapping]] = ..., posterior: _Optional[_Union[_inference_pb2.Marginal, _Mapping]] = ..., impacts: _Optional[_Iterable[_Union[Impact, _Mapping]]] = ..., conflict: _Optional[float] = ..., log_evidence: _Optional[float] = ..., state: _Optional[str] = ..., rarity: _Optional[float] = ..., at_odds: bool = ...) -> None: ...

class Impact(_message.Message):
    __slots__ = ("variable", "bits", "without", "mixture_without", "weight")
    VARIABLE_FIELD_NUMBER: _ClassVar[int]
    BITS_FIELD_NUMBER: _ClassVar[int]
    WITHOUT_FIELD_NUMBER: _ClassVar[int]
    MIXTURE_WITHOUT_FIELD_NUMBER: _ClassVar[int]
    WEIGHT_FIELD_NUMBER: _ClassVar[int]
    variable: str
    bits: float
    without: _containers.RepeatedScalarFieldContainer[float]
    mixture_without: _inference_pb2.Mixture
    weight: float
    def __init__(self, variable: _Optional[str] = ..., bits: _Optional[float] = ..., without: _Optional[_Iterable[float]] = ..., mixture_without: _Optional[_Union[_inference_pb2.Mixture, _Mapping]] = ..., weight: _Optional[float] = ...) -> None: ...
