"""`beliefd explain`"""

from heapq import nlargest
from math import isnan
from typing import TYPE_CHECKING, Annotated

import typer

from beliefd.results.mixture import Mixture
from beliefd.text.formatting import probability
from beliefd_server.cli.common.findings import read_findings
from beliefd_server.cli.common.options import DoOption, EvidenceOption, JsonOption, ModelArgument
from beliefd_server.cli.common.output import mention_policy, print_answer, print_table, say
from beliefd_server.cli.common.server import Server, with_server

if TYPE_CHECKING:
    from beliefd import EvidenceAccount
    from beliefd.results.diagnosis import Impact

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
    mention_policy(account)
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
    _print_impacts(account)
    if account.state:
        say("", f"A weight is what a finding adds to the log odds of {target}={account.state}.")
    say("", _verdict(account))


def _verdict(account: "EvidenceAccount") -> str:
    if isnan(account.conflict):
        return "The model does not determine the findings' conflict under this intervention."
    value = f"conflict = {account.conflict:z.6f}"
    if account.rarity is None:
        return f"{value}: telling how rare that is needs more time or memory"
    verdict = "are at odds" if account.at_odds else "are not at odds"
    share = f"about {account.rarity:.{1 if account.rarity < 0.1 else 0}%}"
    return f"{value}: the findings {verdict} ({share} of the model's own cases reach that)"


def _print_impacts(account: "EvidenceAccount") -> None:
    posterior = account.posterior
    cases = [("all findings", "", posterior)]
    cases += [(f"without {it.variable}", _size(it), it.without) for it in account.impacts]
    if isinstance(posterior, Mixture):
        print_table(cases, ["evidence", "bits", account.target])
        return
    likeliest = nlargest(_STATES_SHOWN, posterior, key=posterior.__getitem__)
    states = [state for state in posterior if state in likeliest]
    print_table(
        ([case, bits, *(probability(belief[s]) for s in states)] for case, bits, belief in cases),
        ["evidence", "weight", *(f"{account.target}={state}" for state in states)],
    )


def _size(impact: "Impact") -> str:
    return f"{impact.bits:.4f}" if impact.weight is None else f"{impact.weight:+z.4f}"
