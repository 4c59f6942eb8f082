"""`beliefd explain`"""

from typing import Annotated

import typer

from beliefd_server.cli.common.findings import read_findings
from beliefd_server.cli.common.options import DoOption, EvidenceOption, JsonOption, ModelArgument
from beliefd_server.cli.common.output import mention_policy, print_answer
from beliefd_server.cli.common.reports import print_report
from beliefd_server.cli.common.server import Server, with_server


@with_server
def explain(
    server: Server,
    model: ModelArgument,
    target: Annotated[str, typer.Argument(metavar="TARGET", help="The variable to explain.")],
    evidence: EvidenceOption = None,
    do: DoOption = None,
    json: JsonOption = False,
) -> None:
    """Show how far each finding moves the target, and whether the findings are at odds."""
    handle = server.model(model)
    account = handle.explain_evidence(
        target, read_findings(handle, evidence), do=read_findings(handle, do)
    )
    mention_policy(account.followed_policy)
    if json:
        print_answer(
            account,
            target=account.target,
            posterior=account.posterior,
            impacts=list(map(vars, account.impacts)),
            state=account.state,
            conflict=account.conflict,
            rarity=account.rarity,
            at_odds=account.at_odds,
            log_evidence=account.log_evidence,
        )
        return
    print_report(account.report())
