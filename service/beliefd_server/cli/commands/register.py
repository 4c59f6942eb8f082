"""`beliefd register`"""

from pathlib import Path
from typing import Annotated

import typer

from beliefd_server.cli.common.local import register_file
from beliefd_server.cli.common.options import EncodingOption, JsonOption
from beliefd_server.cli.common.output import print_json, say
from beliefd_server.cli.common.server import Server, with_server


@with_server
def register(
    server: Server,
    paths: Annotated[list[Path], typer.Argument(metavar="FILE_OR_FOLDER")],
    id: Annotated[
        str | None, typer.Option("--id", metavar="ID", help="Unset: the file's stem.")
    ] = None,
    label: Annotated[
        str | None, typer.Option(help="Point this label at each version, such as prod.")
    ] = None,
    encoding: EncodingOption = None,
    json: JsonOption = False,
) -> None:
    """Store model files on the server as new versions."""
    registered = []
    reading = {"encoding": encoding or "", "parent_order": server.parent_order or ""}
    for name, file in _files_by_id(paths, id, reading).items():
        model = register_file(server.client, name, file, label, **reading)
        registered.append(
            {"id": model.id, "version": model.version, "digest": model.digest, "notes": model.notes}
        )
        if not json:
            say(f"registered {model.reference}" + (f" as {label}" if label else ""))
    if json:
        print_json(registered)


def _files_by_id(paths: list[Path], id: str | None, reading: dict[str, str]) -> dict[str, Path]:
    from beliefd_server.formats.folders import model_files

    files = model_files(paths)
    if len(files) == 1:
        return files if id is None else dict.fromkeys([id], *files.values())
    if id is not None:
        raise typer.BadParameter(f"it names one model, not {len(files)}", param_hint="--id")
    _check(files, reading)
    return files


def _check(files: dict[str, Path], reading: dict[str, str]) -> None:
    """One bad file must not leave the others half rolled out."""
    from beliefd_server.formats.folders import read_networks
    from beliefd_server.registry.references import check_id

    for id, file in files.items():
        check_id(id)
        read_networks([file], **reading)
