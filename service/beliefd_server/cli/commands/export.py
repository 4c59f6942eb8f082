"""`beliefd export`"""

import gzip
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from beliefd_server.cli.common.files import replacing, report_written
from beliefd_server.cli.common.options import (
    EncodingOption,
    JsonOption,
    ModelArgument,
    OutputOption,
)
from beliefd_server.cli.common.server import Server, with_server

if TYPE_CHECKING:
    from beliefd import Model
    from beliefd.calls.operation import Blocking


@with_server
def export(
    server: Server,
    model: ModelArgument,
    output: OutputOption = None,
    format: Annotated[
        str | None,
        typer.Option(help="json, bif, net or xdsl. Unset: by the file's extension, or json."),
    ] = None,
    encoding: EncodingOption = None,
    json: JsonOption = False,
) -> None:
    """Write a model as a file, or convert a file."""
    write_model(server.model(model, encoding), output, format)
    report_written(output, json)


def write_model(model: "Model[Blocking]", output: Path | None, format: str | None = None) -> None:
    name = output.name.lower() if output else ""
    extension = Path(name.removesuffix(".gz")).suffix.removeprefix(".")
    data = model.export(format or extension or "json")
    with replacing(output) as file:
        file.write(gzip.compress(data, mtime=0) if name.endswith(".gz") else data)
