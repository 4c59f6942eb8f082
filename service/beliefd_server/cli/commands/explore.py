"""`beliefd explore`"""

import signal
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated
from urllib.parse import urlencode

import typer

from beliefd_server.cli.common.local import explaining_compilation, register_locally
from beliefd_server.cli.common.options import EncodingOption, ParentOrderOption
from beliefd_server.cli.common.output import say
from beliefd_server.examples import FOLDER
from beliefd_server.runtime.addresses import Address, claim
from beliefd_server.runtime.settings import LogFormat, LogLevel, Settings

_LOOPBACK = "127.0.0.1"


def explore(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="FILE_OR_FOLDER", exists=True, help="Unset: the example models."),
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65_535, help="On loopback; 0 for any.")] = 0,
    browser: Annotated[bool, typer.Option(help="In a terminal, open the page too.")] = True,
    encoding: EncodingOption = None,
    parent_order: ParentOrderOption = None,
) -> None:
    """Explore model files in a browser, until Ctrl-C."""
    from beliefd import Client
    from beliefd_server.formats.folders import model_files
    from beliefd_server.runtime.process.serve import serve

    paths = list(model_files(files or [FOLDER]).values())

    with claim(Address(_LOOPBACK, port), "--port"):  # `serve` would name an option of its own
        pass

    def show(settings: Settings) -> None:
        with Client(str(settings.listen), token="") as client:
            models = [
                register_locally(client, path, encoding=encoding, parent_order=parent_order)
                for path in paths
            ]
        fragment = f"#{urlencode({'model': models[0].reference})}" if len(models) == 1 else ""
        say(f"The explorer is at {settings.http_url}{fragment}")
        say(f"Programs can use BELIEFD_ADDRESS={settings.listen} meanwhile. Ctrl-C stops it.")
        sys.stdout.flush()
        if browser and sys.stdout.isatty():
            typer.launch(f"{settings.http_url}{fragment}")

    signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
    # A store of its own, so that nothing which is opened here joins the user's models.
    with TemporaryDirectory(prefix="beliefd-explore-") as folder, explaining_compilation():
        settings = Settings(
            listen=Address(_LOOPBACK, 0),
            http_listen=Address(_LOOPBACK, port),
            metrics_listen=Address(_LOOPBACK, 0),
            data_dir=Path(folder),
            drain_timeout=0,
            log_level=LogLevel.WARNING,
            log_format=LogFormat.TEXT,
        )
        serve(settings, [], show)
