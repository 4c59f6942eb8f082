"""`beliefd decide`"""

from typing import Annotated

import typer

from beliefd_server.cli.common.actions import ACTION_FORM, read_actions
from beliefd_server.cli.common.findings import read_findings
from beliefd_server.cli.common.options import DoOption, EvidenceOption, JsonOption, ModelArgument
from beliefd_server.cli.common.output import mention_policy, print_answer, print_table
from beliefd_server.cli.common.server import Server, with_server


@with_server
def decide(
    server: Server,
    model: ModelArgument,
    target: Annotated[str, typer.Argument(metavar="TARGET", help="What the payoffs depend on.")],
    actions: Annotated[
        list[str],
        typer.Option(
            "--action",
            "-a",
            metavar=ACTION_FORM,
            help="With every state, or NAME=PAYOFF; repeat for more.",
        ),
    ],
    evidence: EvidenceOption = None,
    do: DoOption = None,
    json: JsonOption = False,
) -> None:
    """Give each action's expected payoff, and the best action."""
    handle = server.model(model)
    decision = handle.decide(
        target,
        read_actions(actions),
        read_findings(handle, evidence),
        do=read_findings(handle, do),
    )
    mention_policy(decision.followed_policy)
    if json:
        print_answer(
            decision,
            action=decision.action,
            expected=decision.expected,
            posterior=decision.posterior,
        )
        return
    rows = [
        (action, f"{payoff:z.6g}", "best" if action == decision.action else "")
        for action, payoff in decision.expected.items()
    ]
    print_table(rows, ("action", "expected payoff", ""))
