"""`beliefd score`"""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from beliefd_server.cli.common.files import replacing
from beliefd_server.cli.common.findings import read_findings, read_names
from beliefd_server.cli.common.learning import UnknownOption
from beliefd_server.cli.common.options import DoOption, EncodingOption, ModelArgument, OutputOption
from beliefd_server.cli.common.output import complain, mention_policy, print_json, say
from beliefd_server.cli.common.progress import progress_bar
from beliefd_server.cli.common.server import Server, with_server


@with_server
def score(
    server: Server,
    model: ModelArgument,
    rows: Annotated[
        Path,
        typer.Argument(
            metavar="ROWS", help="A CSV or Parquet file, a folder of them, or - for standard input."
        ),
    ],
    targets: Annotated[
        list[str] | None,
        typer.Option(
            "--target",
            "-t",
            metavar="VARIABLE",
            help="Its own column is never evidence. Unset: every variable, given every column.",
        ),
    ] = None,
    output: OutputOption = None,
    do: DoOption = None,
    conflict: Annotated[
        bool, typer.Option("--conflict", help="Add each row's conflict, an anomaly score.")
    ] = False,
    solve: Annotated[
        bool, typer.Option("--solve", help="For an influence diagram: add each row's best option.")
    ] = False,
    unknown: UnknownOption = "error",
    encoding: EncodingOption = None,
    allow_errors: Annotated[
        bool, typer.Option("--allow-errors", help="Exit with 0 even if rows fail.")
    ] = False,
    json: Annotated[
        bool, typer.Option("--json", help="Print JSON: the rows, or with -o a summary.")
    ] = False,
) -> None:
    """Add probabilities to each row of a table of any size, as CSV or Parquet."""
    from beliefd_server.cli.common.scoring import Scoring, note_blanked, note_ignored
    from beliefd_server.cli.common.tables import TableOutput, reading

    if solve and (targets or conflict):
        raise typer.BadParameter("--solve goes with neither --target nor --conflict")
    table = TableOutput(output, json)
    handle = server.model(model).pinned()
    names, actions = read_names(handle, targets), read_findings(handle, do)
    ask = handle.solve_batch if solve else partial(handle.posterior_batch, names, conflict=conflict)
    with (
        reading(rows, handle.variables, encoding=encoding, left_out=output) as files,
        replacing(output) as file,
        progress_bar("Scoring", table.shows_progress) as progress,
    ):
        scoring = Scoring(partial(ask, do=actions), files, unknown)
        with table.writing(file) as write:
            scoring.run(write, progress)

    note_ignored(scoring.ignored)
    note_blanked(scoring.blanked)
    mention_policy(scoring.followed_policy)
    if table.to_file and json:
        print_json(
            {
                "model": handle.id,
                "version": handle.version,
                "digest": handle.digest,
                "output": str(output),
                "rows": scoring.rows,
                "failed": scoring.failed,
                "blanked": scoring.blanked,
                "ignored": scoring.ignored,
                **({"followed_policy": scoring.followed_policy} if scoring.followed_policy else {}),
            }
        )
    elif table.to_file:
        say(f"wrote {scoring.rows:,} rows to {output}, scored by {handle.reference}")
    if scoring.failed:
        for message, place in scoring.first_failures.items():
            complain(f"{place}: {message}")
        summary = f"{scoring.failed:,} of {scoring.rows:,} rows failed; their error column says why"
        if allow_errors:
            complain(f"warning: {summary}")
        else:
            complain(f"error: {summary}. --allow-errors accepts that")
            raise typer.Exit(1)
