"""An influence diagram as the Bayesian network that one request's decisions make of it."""

from collections.abc import Sequence
from typing import Protocol

from beliefd.v1.evidence_pb2 import Finding
from beliefd_server.analysis.diagrams.following import follow
from beliefd_server.registry import LoadedModel
from beliefd_server.resources.job import Job
from beliefd_server.rpc.codecs.messages import read_evidence, read_targets


class CaseRequest(Protocol):
    """A request for probabilities in one case."""

    @property
    def model(self) -> str: ...

    @property
    def evidence(self) -> Sequence[Finding]: ...

    @property
    def do(self) -> Sequence[Finding]: ...


def decided(
    model: LoadedModel, request: CaseRequest, asked: Sequence[str], job: Job
) -> LoadedModel:
    """Nothing `asked` stands for every variable."""
    do, evidence = read_evidence(request.do), read_evidence(request.evidence)
    engine, followed = follow(model.engine, do, read_targets(asked), evidence, job)
    return model._replace(
        network=engine.network, engine=engine, followed_policy=tuple(followed), is_derived=True
    )
