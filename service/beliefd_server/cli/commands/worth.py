"""`beliefd worth`"""

from typing import Annotated

import typer

from beliefd_server.cli.common.findings import read_findings, read_names
from beliefd_server.cli.common.options import DoOption, EvidenceOption, JsonOption, ModelArgument
from beliefd_server.cli.common.output import print_answer, say
from beliefd_server.cli.common.server import Server, with_server


@with_server
def worth(
    server: Server,
    model: ModelArgument,
    variables: Annotated[
        list[str], typer.Argument(metavar="VARIABLE", help="What would be observed, together.")
    ],
    before: Annotated[
        str | None, typer.Option(metavar="DECISION", help="Unset: the next decision.")
    ] = None,
    evidence: EvidenceOption = None,
    do: DoOption = None,
    json: JsonOption = False,
) -> None:
    """Give the gain in expected utility from observing variables before a decision."""
    handle = server.model(model)
    gain = handle.value_of_observing(
        read_names(handle, variables),
        read_findings(handle, evidence),
        before=before,
        do=read_findings(handle, do),
    )
    without = gain.expected_utility
    if json:
        print_answer(gain, gain=float(gain), before=gain.before, expected_utility=without)
    else:
        change = f"from {without:z.6g} to {without + gain:z.6g}"
        say(f"Worth {gain:.6g} before {gain.before}: the expected utility goes {change}.")
