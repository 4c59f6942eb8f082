"""`beliefd next-test`"""

from typing import TYPE_CHECKING, Annotated

import typer

from beliefd_server.cli.common.actions import ACTION_FORM, read_actions
from beliefd_server.cli.common.findings import read_findings, read_names
from beliefd_server.cli.common.numbers import read_numbers
from beliefd_server.cli.common.options import DoOption, EvidenceOption, JsonOption, ModelArgument
from beliefd_server.cli.common.output import mention_policy, print_answer
from beliefd_server.cli.common.reports import print_report
from beliefd_server.cli.common.server import Server, with_server

if TYPE_CHECKING:
    from beliefd import NextTest


@with_server
def next_test(
    server: Server,
    model: ModelArgument,
    targets: Annotated[
        list[str] | None,
        typer.Argument(metavar="TARGET", help="What to find out about. Unset: the model's faults."),
    ] = None,
    evidence: EvidenceOption = None,
    candidates: Annotated[
        list[str] | None,
        typer.Option(
            "--candidate",
            "-c",
            metavar="VARIABLE",
            help="A possible test, or several: A,B. Unset: all that can be observed.",
        ),
    ] = None,
    costs: Annotated[
        list[str] | None,
        typer.Option("--cost", metavar="VARIABLE=COST", help="Unlisted: the model's own, or 1."),
    ] = None,
    actions: Annotated[
        list[str] | None,
        typer.Option(
            "--action", "-a", metavar=ACTION_FORM, help="As in decide. Tests then rank by value."
        ),
    ] = None,
    top: Annotated[int | None, typer.Option(min=1, help="Show only so many tests.")] = None,
    do: DoOption = None,
    json: JsonOption = False,
) -> None:
    """Rank tests by how much each is expected to tell about the targets."""
    handle = server.model(model)
    tests = handle.value_of_information(
        read_names(handle, targets),
        read_findings(handle, evidence),
        candidates=read_names(handle, candidates) or None,
        costs=read_numbers(costs or (), "=", "VARIABLE=COST"),
        payoffs=read_actions(actions) if actions else None,
        do=read_findings(handle, do),
    )
    mention_policy(tests.followed_policy)
    if not json:
        print_report(tests.report(top))
        return
    print_answer(
        tests,
        posterior=tests.posterior,
        faults=[fault._asdict() for fault in tests.faults],
        tests=list(map(_as_json, tests[:top])),
    )


def _as_json(test: "NextTest") -> dict[str, object]:
    outcomes = {state: outcome._asdict() for state, outcome in test.outcomes.items()}
    fields = {"variable": test.variable, "bits": test.bits, "cost": test.cost, "outcomes": outcomes}
    return (
        fields if test.value is None else {**fields, "value": test.value, "actions": test.actions}
    )
