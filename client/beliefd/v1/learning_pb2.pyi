from beliefd.v1 import models_pb2 as _models_pb2
from beliefd.v1 import reference_pb2 as _reference_pb2
from beliefd.v1 import rows_pb2 as _rows_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Score(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    SCORE_UNSPECIFIED: _ClassVar[Score]
    SCORE_BIC: _ClassVar[Score]
    SCORE_BDEU: _ClassVar[Score]

class Statistic(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    STATISTIC_UNSPECIFIED: _ClassVar[Statistic]
    STATISTIC_G2: _ClassVar[Statistic]
    STATISTIC_CHI2: _ClassVar[Statistic]
SCORE_UNSPECIFIED: Score
SCORE_BIC: Score
SCORE_BDEU: Score
STATISTIC_UNSPECIFIED: Statistic
STATISTIC_G2: Statistic
STATISTIC_CHI2: Statistic

class Reading(_message.Message):
    __slots__ = ("states", "bins", "default_bins", "ignore", "blanks", "weights", "continuous", "all_continuous")
    STATES_FIELD_NUMBER: _ClassVar[int]
    BINS_FIELD_NUMBER: _ClassVar[int]
    DEFAULT_BINS_FIELD_NUMBER: _ClassVar[int]
    IGNORE_FIELD_NUMBER: _ClassVar[int]
    BLANKS_FIELD_NUMBER: _ClassVar[int]
    WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    CONTINUOUS_FIELD_NUMBER: _ClassVar[int]
    ALL_CONTINUOUS_FIELD_NUMBER: _ClassVar[int]
    states: _containers.RepeatedCompositeFieldContainer[_reference_pb2.Domain]
    bins: _containers.RepeatedCompositeFieldContainer[Binning]
    default_bins: int
    ignore: _containers.RepeatedScalarFieldContainer[str]
    blanks: Blanks
    weights: str
    continuous: _containers.RepeatedScalarFieldContainer[str]
    all_continuous: bool
    def __init__(self, states: _Optional[_Iterable[_Union[_reference_pb2.Domain, _Mapping]]] = ..., bins: _Optional[_Iterable[_Union[Binning, _Mapping]]] = ..., default_bins: _Optional[int] = ..., ignore: _Optional[_Iterable[str]] = ..., blanks: _Optional[_Union[Blanks, _Mapping]] = ..., weights: _Optional[str] = ..., continuous: _Optional[_Iterable[str]] = ..., all_continuous: bool = ...) -> None: ...

class Blanks(_message.Message):
    __slots__ = ("values",)
    VALUES_FIELD_NUMBER: _ClassVar[int]
    values: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, values: _Optional[_Iterable[str]] = ...) -> None: ...

class Binning(_message.Message):
    __slots__ = ("column", "count", "edges")
    COLUMN_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    EDGES_FIELD_NUMBER: _ClassVar[int]
    column: str
    count: int
    edges: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, column: _Optional[str] = ..., count: _Optional[int] = ..., edges: _Optional[_Iterable[float]] = ...) -> None: ...

class Edge(_message.Message):
    __slots__ = ("parent", "child")
    PARENT_FIELD_NUMBER: _ClassVar[int]
    CHILD_FIELD_NUMBER: _ClassVar[int]
    parent: str
    child: str
    def __init__(self, parent: _Optional[str] = ..., child: _Optional[str] = ...) -> None: ...

class Estimation(_message.Message):
    __slots__ = ("pseudo_count", "seed", "tolerance", "max_iterations")
    PSEUDO_COUNT_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    TOLERANCE_FIELD_NUMBER: _ClassVar[int]
    MAX_ITERATIONS_FIELD_NUMBER: _ClassVar[int]
    pseudo_count: float
    seed: int
    tolerance: float
    max_iterations: int
    def __init__(self, pseudo_count: _Optional[float] = ..., seed: _Optional[int] = ..., tolerance: _Optional[float] = ..., max_iterations: _Optional[int] = ...) -> None: ...

class Destination(_message.Message):
    __slots__ = ("id", "label", "request_id")
    ID_FIELD_NUMBER: _ClassVar[int]
    LABEL_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    id: str
    label: str
    request_id: str
    def __init__(self, id: _Optional[str] = ..., label: _Optional[str] = ..., request_id: _Optional[str] = ...) -> None: ...

class Latent(_message.Message):
    __slots__ = ("variable", "count", "states")
    VARIABLE_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    STATES_FIELD_NUMBER: _ClassVar[int]
    variable: str
    count: int
    states: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, variable: _Optional[str] = ..., count: _Optional[int] = ..., states: _Optional[_Iterable[str]] = ...) -> None: ...

class LearnParametersRequest(_message.Message):
    __slots__ = ("destination", "like", "equivalent_sample_size", "fixed", "edges", "latent", "restarts", "reading", "estimation", "rows")
    DESTINATION_FIELD_NUMBER: _ClassVar[int]
    LIKE_FIELD_NUMBER: _ClassVar[int]
    EQUIVALENT_SAMPLE_SIZE_FIELD_NUMBER: _ClassVar[int]
    FIXED_FIELD_NUMBER: _ClassVar[int]
    EDGES_FIELD_NUMBER: _ClassVar[int]
    LATENT_FIELD_NUMBER: _ClassVar[int]
    RESTARTS_FIELD_NUMBER: _ClassVar[int]
    READING_FIELD_NUMBER: _ClassVar[int]
    ESTIMATION_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    destination: Destination
    like: str
    equivalent_sample_size: float
    fixed: _containers.RepeatedScalarFieldContainer[str]
    edges: _containers.RepeatedCompositeFieldContainer[Edge]
    latent: _containers.RepeatedCompositeFieldContainer[Latent]
    restarts: int
    reading: Reading
    estimation: Estimation
    rows: _rows_pb2.Rows
    def __init__(self, destination: _Optional[_Union[Destination, _Mapping]] = ..., like: _Optional[str] = ..., equivalent_sample_size: _Optional[float] = ..., fixed: _Optional[_Iterable[str]] = ..., edges: _Optional[_Iterable[_Union[Edge, _Mapping]]] = ..., latent: _Optional[_Iterable[_Union[Latent, _Mapping]]] = ..., restarts: _Optional[int] = ..., reading: _Optional[_Union[Reading, _Mapping]] = ..., estimation: _Optional[_Union[Estimation, _Mapping]] = ..., rows: _Optional[_Union[_rows_pb2.Rows, _Mapping]] = ...) -> None: ...

class LearnParametersResponse(_message.Message):
    __slots__ = ("progress", "fit")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    FIT_FIELD_NUMBER: _ClassVar[int]
    progress: LearningProgress
    fit: Fit
    def __init__(self, progress: _Optional[_Union[LearningProgress, _Mapping]] = ..., fit: _Optional[_Union[Fit, _Mapping]] = ...) -> None: ...

class LearningProgress(_message.Message):
    __slots__ = ("stage", "done", "total", "objective")
    STAGE_FIELD_NUMBER: _ClassVar[int]
    DONE_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    OBJECTIVE_FIELD_NUMBER: _ClassVar[int]
    stage: str
    done: int
    total: int
    objective: float
    def __init__(self, stage: _Optional[str] = ..., done: _Optional[int] = ..., total: _Optional[int] = ..., objective: _Optional[float] = ...) -> None: ...

class Fit(_message.Message):
    __slots__ = ("registration", "log_likelihood", "bic", "rows", "blanks", "converged", "iterations", "history", "hidden", "ignored", "unseen", "cases")
    REGISTRATION_FIELD_NUMBER: _ClassVar[int]
    LOG_LIKELIHOOD_FIELD_NUMBER: _ClassVar[int]
    BIC_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    BLANKS_FIELD_NUMBER: _ClassVar[int]
    CONVERGED_FIELD_NUMBER: _ClassVar[int]
    ITERATIONS_FIELD_NUMBER: _ClassVar[int]
    HISTORY_FIELD_NUMBER: _ClassVar[int]
    HIDDEN_FIELD_NUMBER: _ClassVar[int]
    IGNORED_FIELD_NUMBER: _ClassVar[int]
    UNSEEN_FIELD_NUMBER: _ClassVar[int]
    CASES_FIELD_NUMBER: _ClassVar[int]
    registration: _models_pb2.Registration
    log_likelihood: float
    bic: float
    rows: int
    blanks: int
    converged: bool
    iterations: int
    history: _containers.RepeatedScalarFieldContainer[float]
    hidden: _containers.RepeatedScalarFieldContainer[str]
    ignored: _containers.RepeatedScalarFieldContainer[str]
    unseen: _containers.RepeatedCompositeFieldContainer[Unseen]
    cases: float
    def __init__(self, registration: _Optional[_Union[_models_pb2.Registration, _Mapping]] = ..., log_likelihood: _Optional[float] = ..., bic: _Optional[float] = ..., rows: _Optional[int] = ..., blanks: _Optional[int] = ..., converged: bool = ..., iterations: _Optional[int] = ..., history: _Optional[_Iterable[float]] = ..., hidden: _Optional[_Iterable[str]] = ..., ignored: _Optional[_Iterable[str]] = ..., unseen: _Optional[_Iterable[_Union[Unseen, _Mapping]]] = ..., cases: _Optional[float] = ...) -> None: ...

class Unseen(_message.Message):
    __slots__ = ("variable", "parents", "count", "states")
    VARIABLE_FIELD_NUMBER: _ClassVar[int]
    PARENTS_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    STATES_FIELD_NUMBER: _ClassVar[int]
    variable: str
    parents: _containers.RepeatedScalarFieldContainer[str]
    count: int
    states: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, variable: _Optional[str] = ..., parents: _Optional[_Iterable[str]] = ..., count: _Optional[int] = ..., states: _Optional[_Iterable[str]] = ...) -> None: ...

class ScoreSearch(_message.Message):
    __slots__ = ("score", "equivalent_sample_size", "restarts")
    SCORE_FIELD_NUMBER: _ClassVar[int]
    EQUIVALENT_SAMPLE_SIZE_FIELD_NUMBER: _ClassVar[int]
    RESTARTS_FIELD_NUMBER: _ClassVar[int]
    score: Score
    equivalent_sample_size: float
    restarts: int
    def __init__(self, score: _Optional[_Union[Score, str]] = ..., equivalent_sample_size: _Optional[float] = ..., restarts: _Optional[int] = ...) -> None: ...

class PcSearch(_message.Message):
    __slots__ = ("statistic", "alpha", "max_given")
    STATISTIC_FIELD_NUMBER: _ClassVar[int]
    ALPHA_FIELD_NUMBER: _ClassVar[int]
    MAX_GIVEN_FIELD_NUMBER: _ClassVar[int]
    statistic: Statistic
    alpha: float
    max_given: int
    def __init__(self, statistic: _Optional[_Union[Statistic, str]] = ..., alpha: _Optional[float] = ..., max_given: _Optional[int] = ...) -> None: ...

class Tier(_message.Message):
    __slots__ = ("variables",)
    VARIABLES_FIELD_NUMBER: _ClassVar[int]
    variables: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, variables: _Optional[_Iterable[str]] = ...) -> None: ...

class Knowledge(_message.Message):
    __slots__ = ("required", "forbidden", "tiers", "max_parents")
    REQUIRED_FIELD_NUMBER: _ClassVar[int]
    FORBIDDEN_FIELD_NUMBER: _ClassVar[int]
    TIERS_FIELD_NUMBER: _ClassVar[int]
    MAX_PARENTS_FIELD_NUMBER: _ClassVar[int]
    required: _containers.RepeatedCompositeFieldContainer[Edge]
    forbidden: _containers.RepeatedCompositeFieldContainer[Edge]
    tiers: _containers.RepeatedCompositeFieldContainer[Tier]
    max_parents: int
    def __init__(self, required: _Optional[_Iterable[_Union[Edge, _Mapping]]] = ..., forbidden: _Optional[_Iterable[_Union[Edge, _Mapping]]] = ..., tiers: _Optional[_Iterable[_Union[Tier, _Mapping]]] = ..., max_parents: _Optional[int] = ...) -> None: ...

class LearnStructureRequest(_message.Message):
    __slots__ = ("destination", "search", "pc", "knowledge", "reading", "estimation", "rows", "bootstrap")
    DESTINATION_FIELD_NUMBER: _ClassVar[int]
    SEARCH_FIELD_NUMBER: _ClassVar[int]
    PC_FIELD_NUMBER: _ClassVar[int]
    KNOWLEDGE_FIELD_NUMBER: _ClassVar[int]
    READING_FIELD_NUMBER: _ClassVar[int]
    ESTIMATION_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    BOOTSTRAP_FIELD_NUMBER: _ClassVar[int]
    destination: Destination
    search: ScoreSearch
    pc: PcSearch
    knowledge: Knowledge
    reading: Reading
    estimation: Estimation
    rows: _rows_pb2.Rows
    bootstrap: int
    def __init__(self, destination: _Optional[_Union[Destination, _Mapping]] = ..., search: _Optional[_Union[ScoreSearch, _Mapping]] = ..., pc: _Optional[_Union[PcSearch, _Mapping]] = ..., knowledge: _Optional[_Union[Knowledge, _Mapping]] = ..., reading: _Optional[_Union[Reading, _Mapping]] = ..., estimation: _Optional[_Union[Estimation, _Mapping]] = ..., rows: _Optional[_Union[_rows_pb2.Rows, _Mapping]] = ..., bootstrap: _Optional[int] = ...) -> None: ...

class LearnStructureResponse(_message.Message):
    __slots__ = ("progress", "fit", "structure")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    FIT_FIELD_NUMBER: _ClassVar[int]
    STRUCTURE_FIELD_NUMBER: _ClassVar[int]
    progress: LearningProgress
    fit: Fit
    structure: Structure
    def __init__(self, progress: _Optional[_Union[LearningProgress, _Mapping]] = ..., fit: _Optional[_Union[Fit, _Mapping]] = ..., structure: _Optional[_Union[Structure, _Mapping]] = ...) -> None: ...

class Structure(_message.Message):
    __slots__ = ("variables", "edges", "undirected", "separators", "strengths", "resamples")
    VARIABLES_FIELD_NUMBER: _ClassVar[int]
    EDGES_FIELD_NUMBER: _ClassVar[int]
    UNDIRECTED_FIELD_NUMBER: _ClassVar[int]
    SEPARATORS_FIELD_NUMBER: _ClassVar[int]
    STRENGTHS_FIELD_NUMBER: _ClassVar[int]
    RESAMPLES_FIELD_NUMBER: _ClassVar[int]
    variables: _containers.RepeatedScalarFieldContainer[str]
    edges: _containers.RepeatedCompositeFieldContainer[Edge]
    undirected: _containers.RepeatedCompositeFieldContainer[Edge]
    separators: Separators
    strengths: _containers.RepeatedCompositeFieldContainer[EdgeStrength]
    resamples: int
    def __init__(self, variables: _Optional[_Iterable[str]] = ..., edges: _Optional[_Iterable[_Union[Edge, _Mapping]]] = ..., undirected: _Optional[_Iterable[_Union[Edge, _Mapping]]] = ..., separators: _Optional[_Union[Separators, _Mapping]] = ..., strengths: _Optional[_Iterable[_Union[EdgeStrength, _Mapping]]] = ..., resamples: _Optional[int] = ...) -> None: ...

class EdgeStrength(_message.Message):
    __slots__ = ("x", "y", "joined", "directed")
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    JOINED_FIELD_NUMBER: _ClassVar[int]
    DIRECTED_FIELD_NUMBER: _ClassVar[int]
    x: str
    y: str
    joined: float
    directed: float
    def __init__(self, x: _Optional[str] = ..., y: _Optional[str] = ..., joined: _Optional[float] = ..., directed: _Optional[float] = ...) -> None: ...

class Separators(_message.Message):
    __slots__ = ("sets", "unseparated")
    SETS_FIELD_NUMBER: _ClassVar[int]
    UNSEPARATED_FIELD_NUMBER: _ClassVar[int]
    sets: _containers.RepeatedCompositeFieldContainer[Separator]
    unseparated: _containers.RepeatedCompositeFieldContainer[Edge]
    def __init__(self, sets: _Optional[_Iterable[_Union[Separator, _Mapping]]] = ..., unseparated: _Optional[_Iterable[_Union[Edge, _Mapping]]] = ...) -> None: ...

class Separator(_message.Message):
    __slots__ = ("x", "y", "given")
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    GIVEN_FIELD_NUMBER: _ClassVar[int]
    x: str
    y: str
    given: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, x: _Optional[str] = ..., y: _Optional[str] = ..., given: _Optional[_Iterable[str]] = ...) -> None: ...

class CompareModelsRequest(_message.Message):
    __slots__ = ("models", "reading", "rows")
    MODELS_FIELD_NUMBER: _ClassVar[int]
    READING_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    models: _containers.RepeatedScalarFieldContainer[str]
    reading: Reading
    rows: _rows_pb2.Rows
    def __init__(self, models: _Optional[_Iterable[str]] = ..., reading: _Optional[_Union[Reading, _Mapping]] = ..., rows: _Optional[_Union[_rows_pb2.Rows, _Mapping]] = ...) -> None: ...

class CompareModelsResponse(_message.Message):
    __slots__ = ("scores",)
    SCORES_FIELD_NUMBER: _ClassVar[int]
    scores: _containers.RepeatedCompositeFieldContainer[ModelScore]
    def __init__(self, scores: _Optional[_Iterable[_Union[ModelScore, _Mapping]]] = ...) -> None: ...

class ModelScore(_message.Message):
    __slots__ = ("model", "log_likelihood", "bic", "free_parameters", "rows", "impossible_rows")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    LOG_LIKELIHOOD_FIELD_NUMBER: _ClassVar[int]
    BIC_FIELD_NUMBER: _ClassVar[int]
    FREE_PARAMETERS_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    IMPOSSIBLE_ROWS_FIELD_NUMBER: _ClassVar[int]
    model: _reference_pb2.ModelVersion
    log_likelihood: float
    bic: float
    free_parameters: int
    rows: int
    impossible_rows: int
    def __init__(self, model: _Optional[_Union[_reference_pb2.ModelVersion, _Mapping]] = ..., log_likelihood: _Optional[float] = ..., bic: _Optional[float] = ..., free_parameters: _Optional[int] = ..., rows: _Optional[int] = ..., impossible_rows: _Optional[int] = ...) -> None: ...

class TestIndependenceRequest(_message.Message):
    __slots__ = ("x", "y", "given", "statistic", "reading", "rows")
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    GIVEN_FIELD_NUMBER: _ClassVar[int]
    STATISTIC_FIELD_NUMBER: _ClassVar[int]
    READING_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    x: str
    y: str
    given: _containers.RepeatedScalarFieldContainer[str]
    statistic: Statistic
    reading: Reading
    rows: _rows_pb2.Rows
    def __init__(self, x: _Optional[str] = ..., y: _Optional[str] = ..., given: _Optional[_Iterable[str]] = ..., statistic: _Optional[_Union[Statistic, str]] = ..., reading: _Optional[_Union[Reading, _Mapping]] = ..., rows: _Optional[_Union[_rows_pb2.Rows, _Mapping]] = ...) -> None: ...

class TestIndependenceResponse(_message.Message):
    __slots__ = ("statistic", "degrees_of_freedom", "p_value", "rows", "reliable")
    STATISTIC_FIELD_NUMBER: _ClassVar[int]
    DEGREES_OF_FREEDOM_FIELD_NUMBER: _ClassVar[int]
    P_VALUE_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    RELIABLE_FIELD_NUMBER: _ClassVar[int]
    statistic: float
    degrees_of_freedom: int
    p_value: float
    rows: int
    reliable: bool
    def __init__(self, statistic: _Optional[float] = ..., degrees_of_freedom: _Optional[int] = ..., p_value: _Optional[float] = ..., rows: _Optional[int] = ..., reliable: bool = ...) -> None: ...
