"""`beliefd sensitivity`"""

from typing import TYPE_CHECKING, Annotated

import typer

from beliefd_server.cli.common.findings import read_findings
from beliefd_server.cli.common.options import DoOption, EvidenceOption, JsonOption, ModelArgument
from beliefd_server.cli.common.output import print_answer
from beliefd_server.cli.common.reports import ChartOption, print_report, save_picture
from beliefd_server.cli.common.server import Server, with_server

if TYPE_CHECKING:
    from beliefd import Parameter


@with_server
def sensitivity(
    server: Server,
    model: ModelArgument,
    target: Annotated[str, typer.Argument(metavar="TARGET", help="A variable, or TARGET=STATE.")],
    state: Annotated[
        str | None, typer.Argument(metavar="STATE", help="The state whose posterior matters.")
    ] = None,
    evidence: EvidenceOption = None,
    top: Annotated[int, typer.Option(min=1, help="How many parameters to list.")] = 20,
    reaching: Annotated[
        float | None,
        typer.Option(min=0, max=1, metavar="P", help="Show the values that give this posterior."),
    ] = None,
    chart: ChartOption = None,
    do: DoOption = None,
    json: JsonOption = False,
) -> None:
    """Rank the model's numbers by their effect on one posterior."""
    if state is None:
        target, _, state = target.partition("=")
    if not state:
        raise typer.BadParameter(f"say which state, as in `{target} yes`", param_hint="STATE")
    handle = server.model(model)
    found = handle.sensitivity(
        target, state, read_findings(handle, evidence), top=top, do=read_findings(handle, do)
    )
    if chart:
        save_picture(chart, found.tornado().svg)
    if not json:
        print_report(found.report(reaching))
        return
    print_answer(
        found,
        target=found.target,
        state=found.state,
        posterior=found.posterior,
        parameters=[_as_json(each, reaching) for each in found],
    )


def _as_json(parameter: "Parameter", wanted: float | None) -> dict[str, object]:
    return vars(parameter) | ({} if wanted is None else {"reaching": parameter.reaching(wanted)})
