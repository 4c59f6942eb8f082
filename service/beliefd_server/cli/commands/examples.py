"""`beliefd examples`"""

from pathlib import Path
from typing import Annotated

import typer

from beliefd_server.cli.common.output import say
from beliefd_server.examples import FOLDER


def examples(
    name: Annotated[
        str | None, typer.Argument(help="burglary, flu, robot or moving_robot. Unset: all.")
    ] = None,
) -> None:
    """Print the path of an example model, or of their folder.

    For example: beliefd describe "$(beliefd examples flu)"
    """
    paths: dict[str | None, Path] = {path.stem: path for path in sorted(FOLDER.iterdir())}
    if name is not None and name not in paths:
        raise typer.BadParameter(f"the examples are {', '.join(map(str, paths))}")
    say(str(paths.get(name, FOLDER)))
