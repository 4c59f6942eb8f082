"""`beliefd compare`"""

from dataclasses import asdict
from typing import Annotated

import typer

from beliefd_server.cli.common.learning import (
    BlanksOption,
    DataArgument,
    IgnoreOption,
    WeightsOption,
    read_lists,
)
from beliefd_server.cli.common.options import EncodingOption, JsonOption
from beliefd_server.cli.common.output import print_json, print_table
from beliefd_server.cli.common.server import Server, with_server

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
    weights: WeightsOption = None,
    encoding: EncodingOption = None,
    json: JsonOption = False,
) -> None:
    """Score several models on the same data, best BIC first."""
    client, references = server.models(models)
    scores = client.compare_models(
        references,
        data,
        blanks=read_lists(blanks),
        ignore=read_lists(ignore),
        weights=weights,
        encoding=encoding,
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
