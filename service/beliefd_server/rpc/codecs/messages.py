"""Reading and writing the messages that many services share."""

import secrets
from collections.abc import Iterable, Sequence

from beliefd.errors import InvalidQueryError, QueryTooLargeError
from beliefd.v1 import evidence_pb2, inference_pb2, models_pb2, reference_pb2, sampling_pb2
from beliefd_server import limits
from beliefd_server.data.columns import Likelihoods, Value, is_uncertain
from beliefd_server.engine import Engine
from beliefd_server.network import Network
from beliefd_server.network.names import find_variable
from beliefd_server.network.quoting import quote
from beliefd_server.registry import LoadedModel


def read_evidence(findings: Sequence[evidence_pb2.Finding]) -> dict[str, Value | None]:
    # A state's name is by far the most common value, and is read without asking for the kind.
    evidence = {finding.variable: finding.state or read_value(finding) for finding in findings[:]}
    if len(evidence) < len(findings):
        repeated = next(
            each.variable for each in findings if evidence.pop(each.variable, ...) is ...
        )
        raise InvalidQueryError(f"{quote(repeated)} has two findings")
    return evidence


def read_actions(do: Sequence[evidence_pb2.Finding]) -> dict[str, Value | None]:
    actions = read_evidence(do)
    for name, value in actions.items():
        if value is not None and is_uncertain(value):
            raise InvalidQueryError(
                f"`do` sets {quote(name)} to one state; a set of states or likelihoods can only be "
                "evidence"
            )
    return actions


def read_value(finding: evidence_pb2.Finding) -> Value | None:
    match finding.WhichOneof("value"):
        case "state":
            return finding.state
        case "number":
            return read_number(finding.number)
        case "one_of":
            return frozenset(finding.one_of.states)
        case "likelihoods":
            return Likelihoods(sorted(finding.likelihoods.states.items()))
    return None


def read_number(number: float) -> float:
    """A whole number becomes an int, whose name is "1" and not "1.0"."""
    return int(number) if number.is_integer() and abs(number) <= 2**53 else number


def engine_for(model: LoadedModel, do: Sequence[evidence_pb2.Finding]) -> Engine:
    """The model's engine, after a request's interventions."""
    return model.engine.intervened(read_actions(do)) if do else model.engine


def read_targets(names: Sequence[str]) -> list[str] | None:
    """Each name once; None stands for every variable."""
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
    return reference_pb2.ModelVersion(id=model.id, version=model.version, digest=model.digest)


def registration_of(model: LoadedModel) -> models_pb2.Registration:
    return models_pb2.Registration(model=version_of(model), notes=model.network.notes)


def domains(network: Network, variables: Iterable[int]) -> list[reference_pb2.Domain]:
    chosen = (network.variables[index] for index in variables)
    return [reference_pb2.Domain(variable=each.name, states=each.states) for each in chosen]
