"""`beliefd next-test`"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from beliefd.text.formatting import probability
from beliefd_server.cli.common.actions import ACTION_FORM, read_actions
from beliefd_server.cli.common.findings import read_findings, read_names
from beliefd_server.cli.common.numbers import read_numbers
from beliefd_server.cli.common.options import DoOption, EvidenceOption, JsonOption, ModelArgument
from beliefd_server.cli.common.output import mention_policy, print_answer, print_table, say
from beliefd_server.cli.common.server import Server, with_server

if TYPE_CHECKING:
    from beliefd import NextTest, NextTests


@with_server
def next_test(
    server: Server,
    model: ModelArgument,
    targets: Annotated[
        list[str], typer.Argument(metavar="TARGET", help="What the test should tell about.")
    ],
    evidence: EvidenceOption = None,
    candidates: Annotated[
        list[str] | None,
        typer.Option(
            "--candidate",
            "-c",
            metavar="VARIABLE",
            help="A possible test, or several: A,B. Unset: every other variable.",
        ),
    ] = None,
    costs: Annotated[
        list[str] | None,
        typer.Option("--cost", metavar="VARIABLE=COST", help="Repeat for more. Unlisted: 1."),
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
    mention_policy(tests)
    if json:
        print_answer(tests, posterior=tests.posterior, tests=list(map(_as_json, tests[:top])))
    elif tests:
        _print_table(tests, top, priced=bool(costs))
    else:
        say("No test is left: every candidate has been observed.")


def _as_json(test: "NextTest") -> dict[str, object]:
    outcomes = {state: outcome._asdict() for state, outcome in test.outcomes.items()}
    fields = {"variable": test.variable, "bits": test.bits, "cost": test.cost, "outcomes": outcomes}
    return (
        fields if test.value is None else {**fields, "value": test.value, "actions": test.actions}
    )


def _print_table(tests: "NextTests", top: int | None, priced: bool) -> None:
    """Each outcome comes with the state of each target that it would make the likeliest."""
    valued = tests[0].value is not None

    def rows() -> Iterator[list[str]]:
        for test in tests[:top]:
            value, actions = [f"{test.value or 0:.6g}"] * valued, test.actions
            lead = [test.variable, *value, f"{test.bits:.4f}", *[f"{test.cost:g}"] * priced]
            for state, (chance, posterior) in test.outcomes.items():
                action = [actions[state]] if valued else []
                yield [
                    *lead,
                    state,
                    probability(chance),
                    *map(_leader, posterior.values()),
                    *action,
                ]
                lead = [""] * len(lead)

    then = [f"then {target}" for target in tests.posterior]
    leads = ["test", *["value"] * valued, "bits", *["cost"] * priced]
    print_table(rows(), [*leads, "outcome", "probability", *then, *["action"] * valued])


def _leader(distribution: dict[str, float]) -> str:
    state = max(distribution, key=distribution.__getitem__)
    return f"{state} {probability(distribution[state])}"
