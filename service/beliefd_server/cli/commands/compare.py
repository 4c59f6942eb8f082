"""`beliefd compare`"""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from beliefd_server.cli.common.learning import BlanksOption, DataArgument, IgnoreOption, read_lists
from beliefd_server.cli.common.local import register_file
from beliefd_server.cli.common.options import JsonOption
from beliefd_server.cli.common.output import print_json, print_table
from beliefd_server.cli.common.server import Server, is_file_name, with_server

_HEADINGS = ("MODEL", "LOG-LIKELIHOOD", "BIC", "PARAMETERS", "IMPOSSIBLE ROWS")


@with_server
def compare(
    server: Server,
    data: DataArgument,
    models: Annotated[
        list[str], typer.Argument(metavar="MODEL...", help="Models on a server, or model files.")
    ],
    blanks: BlanksOption = None,
    ignore: IgnoreOption = None,
    json: JsonOption = False,
) -> None:
    """Score several models on the same data, best BIC first."""
    if all(map(is_file_name, models)):
        client = server.local_client()
        references = [
            register_file(client, f"model-{number}", Path(file))
            for number, file in enumerate(models, 1)
        ]
    elif any(map(is_file_name, models)):
        absent = next(name for name in models if not is_file_name(name))
        raise typer.BadParameter(
            f"there is no file {absent!r} here; give either files or models on a server, not both"
        )
    else:
        client, references = server.client, list(map(server.registered_model, models))
    scores = client.compare_models(
        references, data, blanks=read_lists(blanks), ignore=read_lists(ignore)
    )
    ranked = sorted(zip(models, scores, strict=True), key=lambda pair: -pair[1].bic)
    if json:
        print_json([{"model": name, **asdict(score)} for name, score in ranked])
        return
    rows = (
        (name, f"{s.log_likelihood:.2f}", f"{s.bic:.2f}", s.free_parameters, s.impossible_rows)
        for name, s in ranked
    )
    print_table(rows, _HEADINGS)
