"""`beliefd decide`"""

from typing import Annotated

import typer

from beliefd.errors import InvalidQueryError
from beliefd_server.cli.common.findings import read_findings
from beliefd_server.cli.common.numbers import read_numbers
from beliefd_server.cli.common.options import DoOption, EvidenceOption, JsonOption, ModelArgument
from beliefd_server.cli.common.output import print_answer, print_table
from beliefd_server.cli.common.server import Server, with_server

_FORM = "NAME=STATE:PAYOFF,..."


@with_server
def decide(
    server: Server,
    model: ModelArgument,
    target: Annotated[str, typer.Argument(metavar="TARGET", help="What the payoffs depend on.")],
    actions: Annotated[
        list[str],
        typer.Option("--action", "-a", metavar=_FORM, help="With every state; repeat for more."),
    ],
    evidence: EvidenceOption = None,
    do: DoOption = None,
    json: JsonOption = False,
) -> None:
    """Give each action's expected payoff, and the best action."""
    handle = server.model(model)
    decision = handle.decide(
        target,
        _read_actions(actions),
        read_findings(handle, evidence),
        do=read_findings(handle, do),
    )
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


def _read_actions(words: list[str]) -> dict[str, dict[str, float]]:
    actions: dict[str, dict[str, float]] = {}
    for word in words:
        name, equals, payoffs = word.partition("=")
        if not equals:
            raise InvalidQueryError(f"{word!r} is not an action; write {_FORM}")
        if name in actions:
            raise InvalidQueryError(f"{name!r} is given twice")
        actions[name] = read_numbers(_split_payoffs(payoffs), ":", _FORM)
    return actions


def _split_payoffs(text: str) -> list[str]:
    """A comma before an item's colon is part of a state's name, as in `(0,5]:10`."""
    items: list[str] = []
    for piece in text.split(","):
        if items and ":" not in items[-1]:
            items[-1] += f",{piece}"
        else:
            items.append(piece)
    return items
