"""`beliefd delete`"""

from typing import Annotated

import typer

from beliefd_server.cli.common.options import JsonOption
from beliefd_server.cli.common.output import print_json, say
from beliefd_server.cli.common.server import Server, with_server


@with_server
def delete(
    server: Server,
    model: Annotated[
        str, typer.Argument(metavar="MODEL", help="ID@VERSION, or ID for every version.")
    ],
    json: JsonOption = False,
) -> None:
    """Delete an unlabelled version, or a whole model."""
    server.client.delete(model)
    if json:
        print_json({"deleted": model})
    else:
        say(f"deleted {model}")
