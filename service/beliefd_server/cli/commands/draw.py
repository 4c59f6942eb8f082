"""`beliefd draw`"""

from typing import Annotated

import typer

from beliefd_server.cli.common.files import report_written
from beliefd_server.cli.common.findings import read_findings, read_names
from beliefd_server.cli.common.options import (
    DoOption,
    EvidenceOption,
    GivenOption,
    JsonOption,
    ModelArgument,
    OutputOption,
)
from beliefd_server.cli.common.reports import require_svg, save_picture
from beliefd_server.cli.common.server import Server, with_server


@with_server
def draw(
    server: Server,
    model: ModelArgument,
    output: OutputOption = None,
    evidence: EvidenceOption = None,
    do: DoOption = None,
    path: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="X Y", help="Highlight an open path between these, or what blocks."),
    ] = None,
    given: GivenOption = None,
    around: Annotated[
        list[str] | None,
        typer.Option(metavar="VARIABLE", help="Show only this variable's neighbourhood."),
    ] = None,
    depth: Annotated[int, typer.Option(min=0, help="How many arcs that reaches.")] = 2,
    bars: Annotated[bool, typer.Option(help="Compute and show the posterior.")] = True,
    positions: Annotated[bool, typer.Option(help="Keep the file's own layout.")] = True,
    json: JsonOption = False,
) -> None:
    """Draw the graph and its posterior as SVG."""
    from beliefd.display import picture

    require_svg(output)
    if given and not path:
        raise typer.BadParameter("it needs --path X Y", param_hint="--given")
    handle = server.model(model)
    drawn = picture.draw(
        handle,
        read_findings(handle, evidence),
        do=read_findings(handle, do),
        between=(read_names(handle, path[:1]), read_names(handle, path[1:])) if path else None,
        given=read_names(handle, given),
        around=read_names(handle, around),
        depth=depth,
        bars=bars,
        positions=positions,
    )
    save_picture(output, drawn.svg)
    report_written(output, json)
