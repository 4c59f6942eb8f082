"""`beliefd label`"""

from typing import Annotated

import typer

from beliefd_server.cli.common.options import IdArgument, JsonOption
from beliefd_server.cli.common.output import print_json, say
from beliefd_server.cli.common.server import Server, with_server


@with_server
def label(
    server: Server,
    id: IdArgument,
    label: Annotated[str, typer.Argument(metavar="LABEL", help="Such as prod.")],
    version: Annotated[
        int | None, typer.Argument(metavar="VERSION", min=1, help="Where it is to point.")
    ] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Remove the label.")] = False,
    expect: Annotated[
        int | None,
        typer.Option(metavar="VERSION", min=0, help="Fail unless it points here; 0 is nowhere."),
    ] = None,
    json: JsonOption = False,
) -> None:
    """Point a label at a version, or remove it."""
    if remove == (version is not None):
        raise typer.BadParameter("give either a VERSION or --remove")
    previous = server.client.set_label(id, label, version, expect=expect)
    if json:
        print_json({"id": id, "label": label, "version": version, "previous_version": previous})
    else:
        now = "removed" if remove else f"version {version}"
        say(f"{id}@{label} is {now}" + (f" (was {previous})" if previous else ""))
