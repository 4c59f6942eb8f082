"""Arguments and options that mean the same in every command."""

from pathlib import Path
from typing import Annotated

import typer

ModelArgument = Annotated[
    str,
    typer.Argument(
        metavar="MODEL", help="ID, ID@VERSION or ID@LABEL on a server, or a model file."
    ),
]
EvidenceOption = Annotated[
    list[str] | None,
    typer.Option(
        "--evidence",
        "-e",
        metavar="VARIABLE=STATE",
        help="A finding; repeat for more. Also X=a,b (one of) and X=a:0.8,b:0.2 (likelihoods).",
    ),
]
DoOption = Annotated[
    list[str] | None,
    typer.Option(
        "--do", metavar="VARIABLE=STATE", help="Set a variable from outside; repeat for more."
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")]
GivenOption = Annotated[
    list[str] | None,
    typer.Option("--given", metavar="Z", help="An observed variable, or several: A,B."),
]
IdArgument = Annotated[str, typer.Argument(metavar="ID", help="A model's ID on the server.")]
OutputOption = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="FILE", dir_okay=False, help="Unset: standard output."),
]
ParentOrderOption = Annotated[
    str | None,
    typer.Option(
        metavar="ORDER", help="standard or reversed, for a model file that pyAgrum saved."
    ),
]
EncodingOption = Annotated[
    str | None,
    typer.Option(
        "--encoding", metavar="NAME", help="Of a text file, such as cp1252. Unset: UTF-8."
    ),
]
