"""`beliefd counterfactual`"""

from typing import Annotated

import typer

from beliefd_server.cli.common.findings import read_findings, read_names
from beliefd_server.cli.common.options import DoOption, EvidenceOption, JsonOption, ModelArgument
from beliefd_server.cli.common.posteriors import print_posterior
from beliefd_server.cli.common.server import Server, with_server


@with_server
def counterfactual(
    server: Server,
    model: ModelArgument,
    targets: Annotated[
        list[str] | None, typer.Argument(metavar="TARGET", help="Unset: every variable.")
    ] = None,
    evidence: EvidenceOption = None,
    do: DoOption = None,
    json: JsonOption = False,
) -> None:
    """Give what would have been under --do, in the case where the evidence happened."""
    handle = server.model(model)
    names, findings = read_names(handle, targets), read_findings(handle, evidence)
    print_posterior(handle.counterfactual(names, findings, do=read_findings(handle, do)), json)
