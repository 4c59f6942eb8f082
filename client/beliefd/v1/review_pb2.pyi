from beliefd.v1 import evidence_pb2 as _evidence_pb2
from beliefd.v1 import network_pb2 as _network_pb2
from beliefd.v1 import reference_pb2 as _reference_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class GetTableRequest(_message.Message):
    __slots__ = ("model", "variable")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    VARIABLE_FIELD_NUMBER: _ClassVar[int]
    model: str
    variable: str
    def __init__(self, model: _Optional[str] = ..., variable: _Optional[str] = ...) -> None: ...

class GetTableResponse(_message.Message):
    __slots__ = ("model", "variable", "parents")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    VARIABLE_FIELD_NUMBER: _ClassVar[int]
    PARENTS_FIELD_NUMBER: _ClassVar[int]
    model: _reference_pb2.ModelVersion
    variable: _network_pb2.Variable
    parents: _containers.RepeatedCompositeFieldContainer[_reference_pb2.Domain]
    def __init__(self, model: _Optional[_Union[_reference_pb2.ModelVersion, _Mapping]] = ..., variable: _Optional[_Union[_network_pb2.Variable, _Mapping]] = ..., parents: _Optional[_Iterable[_Union[_reference_pb2.Domain, _Mapping]]] = ...) -> None: ...

class GetNetworkRequest(_message.Message):
    __slots__ = ("model",)
    MODEL_FIELD_NUMBER: _ClassVar[int]
    model: str
    def __init__(self, model: _Optional[str] = ...) -> None: ...

class GetNetworkResponse(_message.Message):
    __slots__ = ("model", "network")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    NETWORK_FIELD_NUMBER: _ClassVar[int]
    model: _reference_pb2.ModelVersion
    network: bytes
    def __init__(self, model: _Optional[_Union[_reference_pb2.ModelVersion, _Mapping]] = ..., network: _Optional[bytes] = ...) -> None: ...

class DiffRequest(_message.Message):
    __slots__ = ("model", "other")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    OTHER_FIELD_NUMBER: _ClassVar[int]
    model: str
    other: str
    def __init__(self, model: _Optional[str] = ..., other: _Optional[str] = ...) -> None: ...

class DiffResponse(_message.Message):
    __slots__ = ("model", "other", "added_variables", "removed_variables", "added_edges", "removed_edges", "changed_states", "changed_tables", "other_changes")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    OTHER_FIELD_NUMBER: _ClassVar[int]
    ADDED_VARIABLES_FIELD_NUMBER: _ClassVar[int]
    REMOVED_VARIABLES_FIELD_NUMBER: _ClassVar[int]
    ADDED_EDGES_FIELD_NUMBER: _ClassVar[int]
    REMOVED_EDGES_FIELD_NUMBER: _ClassVar[int]
    CHANGED_STATES_FIELD_NUMBER: _ClassVar[int]
    CHANGED_TABLES_FIELD_NUMBER: _ClassVar[int]
    OTHER_CHANGES_FIELD_NUMBER: _ClassVar[int]
    model: _reference_pb2.ModelVersion
    other: _reference_pb2.ModelVersion
    added_variables: _containers.RepeatedScalarFieldContainer[str]
    removed_variables: _containers.RepeatedScalarFieldContainer[str]
    added_edges: _containers.RepeatedCompositeFieldContainer[ChangedEdge]
    removed_edges: _containers.RepeatedCompositeFieldContainer[ChangedEdge]
    changed_states: _containers.RepeatedCompositeFieldContainer[ChangedStates]
    changed_tables: _containers.RepeatedCompositeFieldContainer[ChangedTable]
    other_changes: _containers.RepeatedCompositeFieldContainer[ChangedFields]
    def __init__(self, model: _Optional[_Union[_reference_pb2.ModelVersion, _Mapping]] = ..., other: _Optional[_Union[_reference_pb2.ModelVersion, _Mapping]] = ..., added_variables: _Optional[_Iterable[str]] = ..., removed_variables: _Optional[_Iterable[str]] = ..., added_edges: _Optional[_Iterable[_Union[ChangedEdge, _Mapping]]] = ..., removed_edges: _Optional[_Iterable[_Union[ChangedEdge, _Mapping]]] = ..., changed_states: _Optional[_Iterable[_Union[ChangedStates, _Mapping]]] = ..., changed_tables: _Optional[_Iterable[_Union[ChangedTable, _Mapping]]] = ..., other_changes: _Optional[_Iterable[_Union[ChangedFields, _Mapping]]] = ...) -> None: ...

class ChangedEdge(_message.Message):
    __slots__ = ("parent", "child")
    PARENT_FIELD_NUMBER: _ClassVar[int]
    CHILD_FIELD_NUMBER: _ClassVar[int]
    parent: str
    child: str
    def __init__(self, parent: _Optional[str] = ..., child: _Optional[str] = ...) -> None: ...

class ChangedStates(_message.Message):
    __slots__ = ("variable", "before", "after")
    VARIABLE_FIELD_NUMBER: _ClassVar[int]
    BEFORE_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    variable: str
    before: _containers.RepeatedScalarFieldContainer[str]
    after: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, variable: _Optional[str] = ..., before: _Optional[_Iterable[str]] = ..., after: _Optional[_Iterable[str]] = ...) -> None: ...

class ChangedTable(_message.Message):
    __slots__ = ("variable", "change")
    VARIABLE_FIELD_NUMBER: _ClassVar[int]
    CHANGE_FIELD_NUMBER: _ClassVar[int]
    variable: str
    change: float
    def __init__(self, variable: _Optional[str] = ..., change: _Optional[float] = ...) -> None: ...

class ChangedFields(_message.Message):
    __slots__ = ("variable", "fields")
    VARIABLE_FIELD_NUMBER: _ClassVar[int]
    FIELDS_FIELD_NUMBER: _ClassVar[int]
    variable: str
    fields: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, variable: _Optional[str] = ..., fields: _Optional[_Iterable[str]] = ...) -> None: ...

class SensitivityRequest(_message.Message):
    __slots__ = ("model", "target", "state", "evidence", "do", "top")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    DO_FIELD_NUMBER: _ClassVar[int]
    TOP_FIELD_NUMBER: _ClassVar[int]
    model: str
    target: str
    state: str
    evidence: _containers.RepeatedCompositeFieldContainer[_evidence_pb2.Finding]
    do: _containers.RepeatedCompositeFieldContainer[_evidence_pb2.Finding]
    top: int
    def __init__(self, model: _Optional[str] = ..., target: _Optional[str] = ..., state: _Optional[str] = ..., evidence: _Optional[_Iterable[_Union[_evidence_pb2.Finding, _Mapping]]] = ..., do: _Optional[_Iterable[_Union[_evidence_pb2.Finding, _Mapping]]] = ..., top: _Optional[int] = ...) -> None: ...

class SensitivityResponse(_message.Message):
    __slots__ = ("model", "target", "state", "posterior", "parameters", "values", "derivatives", "curves")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    POSTERIOR_FIELD_NUMBER: _ClassVar[int]
    PARAMETERS_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    DERIVATIVES_FIELD_NUMBER: _ClassVar[int]
    CURVES_FIELD_NUMBER: _ClassVar[int]
    model: _reference_pb2.ModelVersion
    target: str
    state: str
    posterior: float
    parameters: _containers.RepeatedCompositeFieldContainer[Parameter]
    values: _containers.RepeatedScalarFieldContainer[float]
    derivatives: _containers.RepeatedScalarFieldContainer[float]
    curves: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, model: _Optional[_Union[_reference_pb2.ModelVersion, _Mapping]] = ..., target: _Optional[str] = ..., state: _Optional[str] = ..., posterior: _Optional[float] = ..., parameters: _Optional[_Iterable[_Union[Parameter, _Mapping]]] = ..., values: _Optional[_Iterable[float]] = ..., derivatives: _Optional[_Iterable[float]] = ..., curves: _Optional[_Iterable[float]] = ...) -> None: ...

class Parameter(_message.Message):
    __slots__ = ("variable", "kind", "parents", "states")
    VARIABLE_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    PARENTS_FIELD_NUMBER: _ClassVar[int]
    STATES_FIELD_NUMBER: _ClassVar[int]
    variable: str
    kind: str
    parents: _containers.RepeatedScalarFieldContainer[str]
    states: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, variable: _Optional[str] = ..., kind: _Optional[str] = ..., parents: _Optional[_Iterable[str]] = ..., states: _Optional[_Iterable[str]] = ...) -> None: ...
