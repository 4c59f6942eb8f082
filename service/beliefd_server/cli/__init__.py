"""The command line. Only the command that runs is imported, so that each starts quickly."""

import atexit
import gc
import io
import os
import pkgutil
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from beliefd.errors import BeliefdError
from beliefd_server.cli import commands
from beliefd_server.cli.common.output import complain

_HELP = """Exact inference in discrete and Gaussian Bayesian networks.

MODEL is a model on a server, as ID, ID@VERSION or ID@LABEL, or a model file, which needs no server.
"""


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. The exit status is 0 if it worked, 1 if not, and 2 for wrong usage."""
    if arguments is None:
        arguments = sys.argv[1:]
        _trim_process()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _application(arguments)(list(arguments), prog_name="beliefd")
    except BeliefdError as error:
        complain(f"error: {error}")
        sys.exit(1)
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else error
        complain(f"error: {cause}")
        sys.exit(1)
    except UnicodeEncodeError as error:
        if error.object not in "\0".join(arguments):
            raise
        complain(f"error: {error.object!r} is not UTF-8 text")
        sys.exit(2)


def _trim_process() -> None:
    """Spare a command the costs of starting and ending that would be a third of its time."""
    # Importing numpy otherwise starts a spinning thread for each core, to no use here.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    atexit.register(gc.freeze)  # or the interpreter searches every module for cycles as it ends


def _application(arguments: Sequence[str]) -> typer.Typer:
    application = typer.Typer(
        help=_HELP,
        callback=_options,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    modules = {
        module.name.replace("_", "-"): module.name
        for module in pkgutil.iter_modules(commands.__path__)
    }
    for command in [name for name in arguments[:1] if name in modules] or modules:
        module = import_module(f"{commands.__name__}.{modules[command]}")
        application.command(command)(getattr(module, modules[command]))
    return application


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"beliefd {version('beliefd')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Holds the options that come before a command."""
