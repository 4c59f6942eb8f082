"""`beliefd diff`"""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from beliefd_server.cli.common.findings import read_names
from beliefd_server.cli.common.options import JsonOption
from beliefd_server.cli.common.output import print_json
from beliefd_server.cli.common.reports import print_report
from beliefd_server.cli.common.server import Server, with_server

_FIELDS = (
    *("before", "after", "added_variables", "removed_variables", "added_edges", "removed_edges"),
    *("changed_states", "changed_tables", "other_changes"),
)


@with_server
def diff(
    server: Server,
    before: Annotated[str, typer.Argument(metavar="BEFORE", help="A model, or a model file.")],
    after: Annotated[str, typer.Argument(metavar="AFTER", help="Another of the same kind.")],
    rows: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", exists=True, dir_okay=False, help="Cases: show those that move most."
        ),
    ] = None,
    targets: Annotated[
        list[str] | None,
        typer.Option("--target", "-t", metavar="VARIABLE", help="For --rows. Unset: all."),
    ] = None,
    top: Annotated[int, typer.Option(min=1, help="How many cases to show.")] = 20,
    json: JsonOption = False,
) -> None:
    """Compare two versions: their graphs, states and tables, and their answers."""
    client, (old, new) = server.models([before, after])
    found = client.diff(old, new, rows, targets=read_names(old, targets) or None, top=top)
    if not json:
        print_report(found.report())
        return
    errors = {
        version: {row: str(error) for row, error in failed.items()}
        for version, failed in found.errors.items()
    }
    fields = {name: getattr(found, name) for name in _FIELDS}
    print_json(fields | {"cases": list(map(asdict, found.cases)), "errors": errors})
