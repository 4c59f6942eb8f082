from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Network(_message.Message):
    __slots__ = ("variables",)
    VARIABLES_FIELD_NUMBER: _ClassVar[int]
    variables: _containers.RepeatedCompositeFieldContainer[Variable]
    def __init__(self, variables: _Optional[_Iterable[_Union[Variable, _Mapping]]] = ...) -> None: ...

class Variable(_message.Message):
    __slots__ = ("name", "states", "parents", "table", "outcomes", "noisy_max", "edges", "transition", "title", "comment", "position", "role", "faults", "cost", "blanks", "undirected", "hidden", "levels", "unseen", "rewired", "gaussian", "decision", "utilities")
    NAME_FIELD_NUMBER: _ClassVar[int]
    STATES_FIELD_NUMBER: _ClassVar[int]
    PARENTS_FIELD_NUMBER: _ClassVar[int]
    TABLE_FIELD_NUMBER: _ClassVar[int]
    OUTCOMES_FIELD_NUMBER: _ClassVar[int]
    NOISY_MAX_FIELD_NUMBER: _ClassVar[int]
    EDGES_FIELD_NUMBER: _ClassVar[int]
    TRANSITION_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    COMMENT_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    ROLE_FIELD_NUMBER: _ClassVar[int]
    FAULTS_FIELD_NUMBER: _ClassVar[int]
    COST_FIELD_NUMBER: _ClassVar[int]
    BLANKS_FIELD_NUMBER: _ClassVar[int]
    UNDIRECTED_FIELD_NUMBER: _ClassVar[int]
    HIDDEN_FIELD_NUMBER: _ClassVar[int]
    LEVELS_FIELD_NUMBER: _ClassVar[int]
    UNSEEN_FIELD_NUMBER: _ClassVar[int]
    REWIRED_FIELD_NUMBER: _ClassVar[int]
    GAUSSIAN_FIELD_NUMBER: _ClassVar[int]
    DECISION_FIELD_NUMBER: _ClassVar[int]
    UTILITIES_FIELD_NUMBER: _ClassVar[int]
    name: str
    states: _containers.RepeatedScalarFieldContainer[str]
    parents: _containers.RepeatedScalarFieldContainer[str]
    table: _containers.RepeatedScalarFieldContainer[float]
    outcomes: _containers.RepeatedScalarFieldContainer[str]
    noisy_max: NoisyMax
    edges: _containers.RepeatedScalarFieldContainer[float]
    transition: Transition
    title: str
    comment: str
    position: Position
    role: str
    faults: _containers.RepeatedScalarFieldContainer[str]
    cost: float
    blanks: _containers.RepeatedScalarFieldContainer[str]
    undirected: _containers.RepeatedScalarFieldContainer[str]
    hidden: bool
    levels: _containers.RepeatedScalarFieldContainer[float]
    unseen: bytes
    rewired: bool
    gaussian: Gaussian
    decision: bool
    utilities: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, name: _Optional[str] = ..., states: _Optional[_Iterable[str]] = ..., parents: _Optional[_Iterable[str]] = ..., table: _Optional[_Iterable[float]] = ..., outcomes: _Optional[_Iterable[str]] = ..., noisy_max: _Optional[_Union[NoisyMax, _Mapping]] = ..., edges: _Optional[_Iterable[float]] = ..., transition: _Optional[_Union[Transition, _Mapping]] = ..., title: _Optional[str] = ..., comment: _Optional[str] = ..., position: _Optional[_Union[Position, _Mapping]] = ..., role: _Optional[str] = ..., faults: _Optional[_Iterable[str]] = ..., cost: _Optional[float] = ..., blanks: _Optional[_Iterable[str]] = ..., undirected: _Optional[_Iterable[str]] = ..., hidden: bool = ..., levels: _Optional[_Iterable[float]] = ..., unseen: _Optional[bytes] = ..., rewired: bool = ..., gaussian: _Optional[_Union[Gaussian, _Mapping]] = ..., decision: bool = ..., utilities: _Optional[_Iterable[float]] = ...) -> None: ...

class Position(_message.Message):
    __slots__ = ("x", "y")
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    x: float
    y: float
    def __init__(self, x: _Optional[float] = ..., y: _Optional[float] = ...) -> None: ...

class Gaussian(_message.Message):
    __slots__ = ("intercept", "weights", "variance")
    INTERCEPT_FIELD_NUMBER: _ClassVar[int]
    WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    VARIANCE_FIELD_NUMBER: _ClassVar[int]
    intercept: _containers.RepeatedScalarFieldContainer[float]
    weights: _containers.RepeatedScalarFieldContainer[float]
    variance: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, intercept: _Optional[_Iterable[float]] = ..., weights: _Optional[_Iterable[float]] = ..., variance: _Optional[_Iterable[float]] = ...) -> None: ...

class NoisyMax(_message.Message):
    __slots__ = ("effects", "leak", "strongest_first")
    EFFECTS_FIELD_NUMBER: _ClassVar[int]
    LEAK_FIELD_NUMBER: _ClassVar[int]
    STRONGEST_FIRST_FIELD_NUMBER: _ClassVar[int]
    effects: _containers.RepeatedCompositeFieldContainer[Effect]
    leak: _containers.RepeatedScalarFieldContainer[float]
    strongest_first: bool
    def __init__(self, effects: _Optional[_Iterable[_Union[Effect, _Mapping]]] = ..., leak: _Optional[_Iterable[float]] = ..., strongest_first: bool = ...) -> None: ...

class Effect(_message.Message):
    __slots__ = ("table",)
    TABLE_FIELD_NUMBER: _ClassVar[int]
    table: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, table: _Optional[_Iterable[float]] = ...) -> None: ...

class Transition(_message.Message):
    __slots__ = ("previous", "table", "unseen")
    PREVIOUS_FIELD_NUMBER: _ClassVar[int]
    TABLE_FIELD_NUMBER: _ClassVar[int]
    UNSEEN_FIELD_NUMBER: _ClassVar[int]
    previous: _containers.RepeatedScalarFieldContainer[str]
    table: _containers.RepeatedScalarFieldContainer[float]
    unseen: bytes
    def __init__(self, previous: _Optional[_Iterable[str]] = ..., table: _Optional[_Iterable[float]] = ..., unseen: _Optional[bytes] = ...) -> None: ...
