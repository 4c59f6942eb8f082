"""Printing an answer's own report, and saving its chart."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from beliefd_server.cli.common.files import replacing
from beliefd_server.cli.common.output import print_table, say

if TYPE_CHECKING:
    from beliefd.results.report import Report


def require_svg(path: Path | None) -> Path | None:
    if path and path.suffix.lower() not in ("", ".svg"):
        raise typer.BadParameter("pictures are SVG, so end the name in .svg")
    return path


ChartOption = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", dir_okay=False, callback=require_svg, help="Also draw it, as SVG."
    ),
]


def print_report(report: "Report") -> None:
    """A blank line parts each table from what is around it."""
    earlier = None
    for part in report:
        if earlier is not None and not (isinstance(part, str) and isinstance(earlier, str)):
            say("")
        if isinstance(part, str):
            say(part)
        else:
            print_table(part.rows, part.headings)
        earlier = part


def save_picture(path: Path | None, svg: str) -> None:
    with replacing(path) as file:
        file.write(svg.encode())
