"""The Python client of beliefd."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from beliefd.errors import (
    AccessDeniedError,
    BeliefdError,
    ConflictError,
    DeadlineExceededError,
    ImpossibleEvidenceError,
    InvalidModelError,
    InvalidQueryError,
    ModelNotFoundError,
    OverloadedError,
    QueryTooLargeError,
    UnavailableError,
)

if TYPE_CHECKING:
    from beliefd.builder.network import Network
    from beliefd.calls.handle import Model
    from beliefd.client import AsyncClient, Client
    from beliefd.encoding.states import StateColumn
    from beliefd.results.batch import MpeBatch, PosteriorBatch
    from beliefd.results.diagnosis import Decision, EvidenceAccount, NextTest, NextTests
    from beliefd.results.explanation import Explanation
    from beliefd.results.graph import Description, Independence
    from beliefd.results.joint import Joint
    from beliefd.results.learning import (
        Fit,
        IndependenceTest,
        LearningProgress,
        ModelScore,
        StructureFit,
    )
    from beliefd.results.posterior import Posterior
    from beliefd.results.samples import Samples
    from beliefd.results.sequences import Beliefs, BestPath, FilteredBeliefs, SampledSequences
    from beliefd.results.versions import VersionInfo

__all__ = [
    "AccessDeniedError",
    "AsyncClient",
    "BeliefdError",
    "Beliefs",
    "BestPath",
    "Client",
    "ConflictError",
    "DeadlineExceededError",
    "Decision",
    "Description",
    "EvidenceAccount",
    "Explanation",
    "FilteredBeliefs",
    "Fit",
    "ImpossibleEvidenceError",
    "Independence",
    "IndependenceTest",
    "InvalidModelError",
    "InvalidQueryError",
    "Joint",
    "LearningProgress",
    "Model",
    "ModelNotFoundError",
    "ModelScore",
    "MpeBatch",
    "Network",
    "NextTest",
    "NextTests",
    "OverloadedError",
    "Posterior",
    "PosteriorBatch",
    "QueryTooLargeError",
    "SampledSequences",
    "Samples",
    "StateColumn",
    "StructureFit",
    "UnavailableError",
    "VersionInfo",
]

# Imported on first use, so that a program pays for gRPC and numpy only if it needs them.
_NAMES = {
    "client": ("AsyncClient", "Client"),
    "calls.handle": ("Model",),
    "builder.network": ("Network",),
    "results.batch": ("MpeBatch", "PosteriorBatch"),
    "results.diagnosis": ("Decision", "EvidenceAccount", "NextTest", "NextTests"),
    "results.explanation": ("Explanation",),
    "results.graph": ("Description", "Independence"),
    "results.joint": ("Joint",),
    "results.learning": (
        "Fit",
        "IndependenceTest",
        "LearningProgress",
        "ModelScore",
        "StructureFit",
    ),
    "results.posterior": ("Posterior",),
    "results.samples": ("Samples",),
    "results.sequences": ("Beliefs", "BestPath", "FilteredBeliefs", "SampledSequences"),
    "encoding.states": ("StateColumn",),
    "results.versions": ("VersionInfo",),
}
_MODULES = {name: module for module, names in _NAMES.items() for name in names}


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module 'beliefd' has no attribute {name!r}")
        return getattr(import_module(f"beliefd.{_MODULES[name]}"), name)
