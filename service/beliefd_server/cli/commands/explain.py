"""`beliefd explain`"""

from heapq import nlargest
from typing import TYPE_CHECKING, Annotated

import typer

from beliefd.results.mixture import Mixture
from beliefd.text.formatting import probability
from beliefd_server.cli.common.findings import read_findings
from beliefd_server.cli.common.options import DoOption, EvidenceOption, JsonOption, ModelArgument
from beliefd_server.cli.common.output import print_answer, print_table, say
from beliefd_server.cli.common.server import Server, with_server

if TYPE_CHECKING:
    from beliefd import EvidenceAccount

_STATES_SHOWN = 4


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
    if json:
        print_answer(
            account,
            target=account.target,
            posterior=account.posterior,
            impacts=list(map(vars, account.impacts)),
            conflict=account.conflict,
            log_evidence=account.log_evidence,
        )
        return
    _print_impacts(account)
    verdict = "are at odds" if round(account.conflict, 6) > 0 else "are not at odds"
    say("", f"conflict = {account.conflict:z.6f}: the findings {verdict}")


def _print_impacts(account: "EvidenceAccount") -> None:
    posterior = account.posterior
    cases = [("all findings", "", posterior)]
    cases += [(f"without {it.variable}", f"{it.bits:.4f}", it.without) for it in account.impacts]
    if isinstance(posterior, Mixture):
        print_table(cases, ["evidence", "bits", account.target])
        return
    likeliest = nlargest(_STATES_SHOWN, posterior, key=posterior.__getitem__)
    states = [state for state in posterior if state in likeliest]
    print_table(
        ([case, bits, *(probability(belief[s]) for s in states)] for case, bits, belief in cases),
        ["evidence", "bits", *(f"{account.target}={state}" for state in states)],
    )
