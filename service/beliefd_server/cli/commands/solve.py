"""`beliefd solve`"""

from itertools import islice
from math import inf
from typing import TYPE_CHECKING, Annotated

import typer

from beliefd_server.cli.common.findings import read_findings
from beliefd_server.cli.common.options import DoOption, EvidenceOption, JsonOption, ModelArgument
from beliefd_server.cli.common.output import print_answer, print_table, say
from beliefd_server.cli.common.server import Server, with_server

if TYPE_CHECKING:
    from beliefd import Policy, Strategy


@with_server
def solve(
    server: Server,
    model: ModelArgument,
    evidence: EvidenceOption = None,
    do: DoOption = None,
    lines: Annotated[
        int, typer.Option(min=0, help="Show so many lines of each policy. JSON has them all.")
    ] = 32,
    json: JsonOption = False,
) -> None:
    """Find an influence diagram's best strategy. Give decisions already taken as evidence.

    For a table of cases, use `score --solve`.
    """
    handle = server.model(model)
    strategy = handle.solve(read_findings(handle, evidence), do=read_findings(handle, do))
    if json:
        print_answer(
            strategy,
            expected_utility=strategy.expected_utility,
            order=strategy.order,
            decision=strategy.decision,
            options=strategy.options,
            best=strategy.best,
            policy={name: _as_json(policy) for name, policy in strategy.policy.items()},
        )
        return
    say(f"expected utility {strategy.expected_utility:z.6g}")
    if strategy.decision is not None:
        _print_options(strategy, strategy.decision)
    for policy in strategy.policy.values():
        _print_policy(policy, lines)


def _as_json(policy: "Policy") -> dict[str, object]:
    """The best option for each joint state of `known`, of which the last changes fastest."""
    return {"known": policy.known, "best": policy.choices()}


def _print_options(strategy: "Strategy", decision: str) -> None:
    rows = (
        (
            option,
            "forbidden" if worth == -inf else f"{worth:z.6g}",
            "best" * (option == strategy.best),
        )
        for option, worth in strategy.options.items()
    )
    say("")
    print_table(rows, (f"{decision} now", "expected utility", ""))


def _print_policy(policy: "Policy", lines: int) -> None:
    rows = ((*states, option) for states, option in islice(policy.items(), lines))
    say("")
    print_table(rows, [*(f"if {name}" for name in policy.known), f"choose {policy.decision}"])
    if len(policy) > lines:
        say(f"and {len(policy) - lines:,} more lines")
