"""Reading and writing the messages that many services share."""

import secrets
from collections.abc import Iterable, Sequence

from beliefd.errors import InvalidQueryError, QueryTooLargeError
from beliefd.v1 import evidence_pb2, inference_pb2, models_pb2, reference_pb2, sampling_pb2
from beliefd_server import limits
from beliefd_server.analysis.causal.effects import ALL_DETERMINED, Effects, intervention
from beliefd_server.data.columns import Likelihoods, Value, whole_as_int
from beliefd_server.engine import Engine
from beliefd_server.engine.model.findings import Findings
from beliefd_server.network import Network
from beliefd_server.network.names import find_variable
from beliefd_server.network.quoting import quote
from beliefd_server.registry import LoadedModel
from beliefd_server.resources.job import Job


def read_evidence(findings: Sequence[evidence_pb2.Finding]) -> dict[str, Value | None]:
    # A state's name is by far the most common value, and is read without asking for the kind.
    evidence = {finding.variable: finding.state or read_value(finding) for finding in findings[:]}
    if len(evidence) < len(findings):
        repeated = next(
            each.variable for each in findings if evidence.pop(each.variable, ...) is ...
        )
        raise InvalidQueryError(f"{quote(repeated)} has two findings")
    return evidence


def read_value(finding: evidence_pb2.Finding) -> Value | None:
    match finding.WhichOneof("value"):
        case "state":
            return finding.state
        case "number":
            return whole_as_int(finding.number)
        case "one_of":
            return frozenset(finding.one_of.states)
        case "likelihoods":
            return Likelihoods(sorted(finding.likelihoods.states.items()))
    return None


def engine_for(
    model: LoadedModel,
    do: Sequence[evidence_pb2.Finding],
    job: Job,
    targets: Iterable[str] | None = None,
    evidence: Findings | None = None,
) -> Engine:
    """The model's engine after a request's interventions, to ask about these targets together.

    It is refused unless the model determines their joint: by default that of all variables.
    """
    if not do:
        return model.engine
    engine, effects = intervene(model, do, job)
    effects.require_joint(targets, evidence or {})
    return engine


def intervene(
    model: LoadedModel, do: Sequence[evidence_pb2.Finding], job: Job
) -> tuple[Engine, Effects]:
    """For a call that itself checks its questions against the `Effects`."""
    if not (do or model.network.is_diagram):
        return model.engine, ALL_DETERMINED
    return intervention(model.engine, read_evidence(do), job)


def read_targets(names: Sequence[str]) -> list[str] | None:
    """Each name once; None stands for every variable."""
    if len(names) == 1:
        return [names[0]]
    check_limit("targets", len(names), limits.MAX_TARGETS)
    return list(dict.fromkeys(names[:])) or None


def find_targets(network: Network, targets: list[str] | None) -> list[int]:
    if targets is None:
        return list(range(len(network.variables)))
    return list(dict.fromkeys(find_variable(network, name) for name in targets))


def read_seed(request: inference_pb2.PosteriorRequest | sampling_pb2.SampleRequest) -> int:
    """A random one is short enough to survive JSON's numbers."""
    return request.seed if request.HasField("seed") else secrets.randbits(53)


def check_limit(what: str, count: int, limit: int) -> None:
    if count > limit:
        raise QueryTooLargeError(f"too many {what}: {count:,}, and the limit is {limit:,}")


def version_of(model: LoadedModel) -> reference_pb2.ModelVersion:
    return reference_pb2.ModelVersion(
        id=model.id,
        version=model.version,
        digest=model.digest,
        followed_policy=model.followed_policy,
    )


def registration_of(model: LoadedModel) -> models_pb2.Registration:
    return models_pb2.Registration(model=version_of(model), notes=model.network.notes)


def domains(network: Network, variables: Iterable[int]) -> list[reference_pb2.Domain]:
    chosen = (network.variables[index] for index in variables)
    return [reference_pb2.Domain(variable=each.name, states=each.states) for each in chosen]
