"""`beliefd serve`"""

import inspect
from pathlib import Path
from typing import Annotated, Any

import typer

from beliefd_server.cli.common.output import say
from beliefd_server.cli.common.stores import was_typed
from beliefd_server.examples import FOLDER
from beliefd_server.runtime.settings import Settings

_STORES = ("data_dir", "redis_url")


def serve(
    context: typer.Context,
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="FILE_OR_FOLDER", exists=True, help="Models to register, by their stems."
        ),
    ] = None,
    examples: Annotated[
        bool,
        typer.Option("--examples", envvar="BELIEFD_EXAMPLES", help="Register the example models."),
    ] = False,
    **options: Any,
) -> None:
    """Answer queries over gRPC, and HTTP if asked, until SIGTERM or Ctrl-C."""
    from beliefd_server.runtime.process import serve as runtime
    from beliefd_server.runtime.process.spawning import exit_now

    # A store named by a flag wins over one named in the environment.
    if typed := [name for name in _STORES if was_typed(context, name)]:
        options |= {name: None for name in _STORES if name not in typed}
    paths = [*(files or ()), *([FOLDER] if examples else ())]

    def suggest_query(settings: Settings) -> None:
        address = settings.listen
        if settings.http_url:
            say(f"The explorer is at {settings.http_url}")
        if FOLDER.resolve() in map(Path.resolve, paths):
            where = "" if address == Settings.listen else f" --address {address}"
            say("Try:", f"  beliefd posterior burglary Burglary -e LeftCalls=yes{where}")

    runtime.serve(Settings(**options), paths, suggest_query)
    exit_now(0)


def _with_settings() -> inspect.Signature:
    """`serve`'s parameters, with an option and a variable for each setting in place of the last."""
    *own, _ = inspect.signature(serve).parameters.values()
    settings = inspect.signature(Settings).parameters.values()
    for setting in settings:
        setting.annotation.__metadata__[0].envvar = f"BELIEFD_{setting.name.upper()}"
    return inspect.Signature([*own, *settings])


serve.__signature__ = _with_settings()  # type: ignore[attr-defined]
