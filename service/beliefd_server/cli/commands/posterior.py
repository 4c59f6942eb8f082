"""`beliefd posterior`"""

from enum import StrEnum
from typing import Annotated

import typer

from beliefd_server.cli.common.findings import read_findings, read_names
from beliefd_server.cli.common.options import DoOption, EvidenceOption, JsonOption, ModelArgument
from beliefd_server.cli.common.output import mention_policy
from beliefd_server.cli.common.posteriors import print_posterior
from beliefd_server.cli.common.server import Server, with_server


class Method(StrEnum):
    EXACT = "exact"
    SAMPLING = "sampling"
    AUTO = "auto"


@with_server
def posterior(
    server: Server,
    model: ModelArgument,
    targets: Annotated[
        list[str] | None, typer.Argument(metavar="TARGET", help="Unset: every variable.")
    ] = None,
    evidence: EvidenceOption = None,
    do: DoOption = None,
    method: Annotated[
        Method, typer.Option(help="auto is exact if that can be done in time, and samples if not.")
    ] = Method.EXACT,
    samples: Annotated[int | None, typer.Option(min=1, help="How many, if sampling.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="Makes sampling repeatable.")] = None,
    json: JsonOption = False,
) -> None:
    """Give each target's probabilities, given evidence."""
    handle = server.model(model)
    answer = handle.posterior(
        read_names(handle, targets),
        read_findings(handle, evidence),
        do=read_findings(handle, do),
        method=method.value,
        samples=samples,
        seed=seed,
    )
    mention_policy(answer.followed_policy)
    print_posterior(answer, json)
