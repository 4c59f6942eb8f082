from beliefd.v1 import network_pb2 as _network_pb2
from beliefd.v1 import reference_pb2 as _reference_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ListVariablesRequest(_message.Message):
    __slots__ = ("model",)
    MODEL_FIELD_NUMBER: _ClassVar[int]
    model: str
    def __init__(self, model: _Optional[str] = ...) -> None: ...

class ListVariablesResponse(_message.Message):
    __slots__ = ("model", "variables")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    VARIABLES_FIELD_NUMBER: _ClassVar[int]
    model: _reference_pb2.ModelVersion
    variables: _containers.RepeatedCompositeFieldContainer[_reference_pb2.Domain]
    def __init__(self, model: _Optional[_Union[_reference_pb2.ModelVersion, _Mapping]] = ..., variables: _Optional[_Iterable[_Union[_reference_pb2.Domain, _Mapping]]] = ...) -> None: ...

class DescribeRequest(_message.Message):
    __slots__ = ("model",)
    MODEL_FIELD_NUMBER: _ClassVar[int]
    model: str
    def __init__(self, model: _Optional[str] = ...) -> None: ...

class DescribeResponse(_message.Message):
    __slots__ = ("model", "families", "topological_order", "factorisation", "free_parameters", "full_joint_parameters", "cost")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    FAMILIES_FIELD_NUMBER: _ClassVar[int]
    TOPOLOGICAL_ORDER_FIELD_NUMBER: _ClassVar[int]
    FACTORISATION_FIELD_NUMBER: _ClassVar[int]
    FREE_PARAMETERS_FIELD_NUMBER: _ClassVar[int]
    FULL_JOINT_PARAMETERS_FIELD_NUMBER: _ClassVar[int]
    COST_FIELD_NUMBER: _ClassVar[int]
    model: _reference_pb2.ModelVersion
    families: _containers.RepeatedCompositeFieldContainer[Family]
    topological_order: _containers.RepeatedScalarFieldContainer[str]
    factorisation: str
    free_parameters: int
    full_joint_parameters: bytes
    cost: InferenceCost
    def __init__(self, model: _Optional[_Union[_reference_pb2.ModelVersion, _Mapping]] = ..., families: _Optional[_Iterable[_Union[Family, _Mapping]]] = ..., topological_order: _Optional[_Iterable[str]] = ..., factorisation: _Optional[str] = ..., free_parameters: _Optional[int] = ..., full_joint_parameters: _Optional[bytes] = ..., cost: _Optional[_Union[InferenceCost, _Mapping]] = ...) -> None: ...

class Family(_message.Message):
    __slots__ = ("variable", "parents", "states", "previous", "type", "faults", "title", "comment", "position", "role", "cost", "blanks", "undirected", "hidden", "intervals")
    VARIABLE_FIELD_NUMBER: _ClassVar[int]
    PARENTS_FIELD_NUMBER: _ClassVar[int]
    STATES_FIELD_NUMBER: _ClassVar[int]
    PREVIOUS_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    FAULTS_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    COMMENT_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    ROLE_FIELD_NUMBER: _ClassVar[int]
    COST_FIELD_NUMBER: _ClassVar[int]
    BLANKS_FIELD_NUMBER: _ClassVar[int]
    UNDIRECTED_FIELD_NUMBER: _ClassVar[int]
    HIDDEN_FIELD_NUMBER: _ClassVar[int]
    INTERVALS_FIELD_NUMBER: _ClassVar[int]
    variable: str
    parents: _containers.RepeatedScalarFieldContainer[str]
    states: _containers.RepeatedScalarFieldContainer[str]
    previous: _containers.RepeatedScalarFieldContainer[str]
    type: str
    faults: _containers.RepeatedScalarFieldContainer[str]
    title: str
    comment: str
    position: _network_pb2.Position
    role: str
    cost: float
    blanks: _containers.RepeatedScalarFieldContainer[str]
    undirected: _containers.RepeatedScalarFieldContainer[str]
    hidden: bool
    intervals: bool
    def __init__(self, variable: _Optional[str] = ..., parents: _Optional[_Iterable[str]] = ..., states: _Optional[_Iterable[str]] = ..., previous: _Optional[_Iterable[str]] = ..., type: _Optional[str] = ..., faults: _Optional[_Iterable[str]] = ..., title: _Optional[str] = ..., comment: _Optional[str] = ..., position: _Optional[_Union[_network_pb2.Position, _Mapping]] = ..., role: _Optional[str] = ..., cost: _Optional[float] = ..., blanks: _Optional[_Iterable[str]] = ..., undirected: _Optional[_Iterable[str]] = ..., hidden: bool = ..., intervals: bool = ...) -> None: ...

class InferenceCost(_message.Message):
    __slots__ = ("operations", "memory", "largest_table")
    OPERATIONS_FIELD_NUMBER: _ClassVar[int]
    MEMORY_FIELD_NUMBER: _ClassVar[int]
    LARGEST_TABLE_FIELD_NUMBER: _ClassVar[int]
    operations: float
    memory: float
    largest_table: float
    def __init__(self, operations: _Optional[float] = ..., memory: _Optional[float] = ..., largest_table: _Optional[float] = ...) -> None: ...

class IndependenceRequest(_message.Message):
    __slots__ = ("model", "first", "second", "given")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    FIRST_FIELD_NUMBER: _ClassVar[int]
    SECOND_FIELD_NUMBER: _ClassVar[int]
    GIVEN_FIELD_NUMBER: _ClassVar[int]
    model: str
    first: _containers.RepeatedScalarFieldContainer[str]
    second: _containers.RepeatedScalarFieldContainer[str]
    given: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, model: _Optional[str] = ..., first: _Optional[_Iterable[str]] = ..., second: _Optional[_Iterable[str]] = ..., given: _Optional[_Iterable[str]] = ...) -> None: ...

class IndependenceResponse(_message.Message):
    __slots__ = ("model", "independent", "open_path", "blockers")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    INDEPENDENT_FIELD_NUMBER: _ClassVar[int]
    OPEN_PATH_FIELD_NUMBER: _ClassVar[int]
    BLOCKERS_FIELD_NUMBER: _ClassVar[int]
    model: _reference_pb2.ModelVersion
    independent: bool
    open_path: _containers.RepeatedScalarFieldContainer[str]
    blockers: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, model: _Optional[_Union[_reference_pb2.ModelVersion, _Mapping]] = ..., independent: bool = ..., open_path: _Optional[_Iterable[str]] = ..., blockers: _Optional[_Iterable[str]] = ...) -> None: ...

class MarkovBlanketRequest(_message.Message):
    __slots__ = ("model", "variable")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    VARIABLE_FIELD_NUMBER: _ClassVar[int]
    model: str
    variable: str
    def __init__(self, model: _Optional[str] = ..., variable: _Optional[str] = ...) -> None: ...

class MarkovBlanketResponse(_message.Message):
    __slots__ = ("model", "variables")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    VARIABLES_FIELD_NUMBER: _ClassVar[int]
    model: _reference_pb2.ModelVersion
    variables: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, model: _Optional[_Union[_reference_pb2.ModelVersion, _Mapping]] = ..., variables: _Optional[_Iterable[str]] = ...) -> None: ...

class SeparatorRequest(_message.Message):
    __slots__ = ("model", "first", "second")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    FIRST_FIELD_NUMBER: _ClassVar[int]
    SECOND_FIELD_NUMBER: _ClassVar[int]
    model: str
    first: _containers.RepeatedScalarFieldContainer[str]
    second: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, model: _Optional[str] = ..., first: _Optional[_Iterable[str]] = ..., second: _Optional[_Iterable[str]] = ...) -> None: ...

class SeparatorResponse(_message.Message):
    __slots__ = ("model", "found", "variables")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    FOUND_FIELD_NUMBER: _ClassVar[int]
    VARIABLES_FIELD_NUMBER: _ClassVar[int]
    model: _reference_pb2.ModelVersion
    found: bool
    variables: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, model: _Optional[_Union[_reference_pb2.ModelVersion, _Mapping]] = ..., found: bool = ..., variables: _Optional[_Iterable[str]] = ...) -> None: ...
