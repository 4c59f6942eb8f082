"""`beliefd track`"""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from beliefd_server.cli.common.files import is_standard_stream, replacing
from beliefd_server.cli.common.findings import read_findings, read_names
from beliefd_server.cli.common.learning import ByOption, IgnoreOption, UnknownOption, read_lists
from beliefd_server.cli.common.options import DoOption, EncodingOption, ModelArgument, OutputOption
from beliefd_server.cli.common.output import complain, print_json, say
from beliefd_server.cli.common.progress import progress_bar
from beliefd_server.cli.common.server import Server, with_server
from beliefd_server.limits import MAX_ROWS


@with_server
def track(
    server: Server,
    model: ModelArgument,
    steps: Annotated[
        Path | None,
        typer.Argument(
            metavar="STEPS",
            help="CSV or Parquet with a row a step: a file, a folder, or - for standard input.",
        ),
    ] = None,
    targets: Annotated[
        list[str] | None,
        typer.Option("--target", "-t", metavar="VARIABLE", help="Unset: every variable."),
    ] = None,
    by: ByOption = None,
    ignore: IgnoreOption = None,
    smooth: Annotated[
        bool, typer.Option("--smooth", help="Use the later evidence too, at every step.")
    ] = False,
    path: Annotated[
        bool, typer.Option("--path", help="Give the targets' most likely path instead.")
    ] = False,
    predict: Annotated[
        int,
        typer.Option(min=0, max=MAX_ROWS, metavar="N", help="Add N empty steps to each sequence."),
    ] = 0,
    resume: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Go on from a belief that --save wrote.")
    ] = None,
    save: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write the belief after STEPS, before any prediction."),
    ] = None,
    output: OutputOption = None,
    do: DoOption = None,
    unknown: UnknownOption = "error",
    encoding: EncodingOption = None,
    json: Annotated[
        bool, typer.Option("--json", help="Print JSON: the steps, or with -o a summary.")
    ] = False,
) -> None:
    """Follow a dynamic model through time, and add its beliefs to each step."""
    from beliefd_server.cli.common.scoring import note_blanked, note_ignored
    from beliefd_server.cli.common.tables import TableOutput, reading
    from beliefd_server.cli.common.tracking import NO_STEPS, Tracking, read_steps

    table = TableOutput(output, json)
    if smooth + path + bool(resume or save) > 1:
        raise typer.BadParameter("choose one of --smooth, --path, and --resume or --save")
    if not (steps or predict):
        raise typer.BadParameter("give a file of steps, or --predict")
    if by is not None and not steps:
        raise typer.BadParameter("--by needs a file of steps, which names the sequences")
    if by is None and steps and steps.is_dir():
        raise typer.BadParameter(
            "a folder's files may be one sequence or one each; name the column that tells with "
            "--by, or join the files"
        )
    if save:
        _require_own_file(save, steps, output)
    handle = server.model(model).pinned()
    names, actions = read_names(handle, targets), read_findings(handle, do)
    data = NO_STEPS
    if steps:
        states, gaps = handle.variables, by is None
        with reading(steps, states, keep_gaps=gaps, encoding=encoding, left_out=output) as files:
            data = read_steps(files, states, by, read_lists(ignore))
    # The saved belief moves on only once the steps that led to it are safely written.
    with replacing(save) if save else nullcontext() as belief, replacing(output) as file:
        with progress_bar("Tracking", table.shows_progress) as progress:
            options = {"do": actions, "unknown": unknown, "progress": progress}
            tracking = Tracking(handle, data, names, by, read_lists(ignore), options)
            if smooth or path:
                tracking.look_back(path, predict)
            else:
                token = tracking.filter(_read_token(resume) if resume else None, predict)
                if belief:
                    belief.write(f"{token}\n".encode())
        with table.writing(file) as write:
            tracking.write(write)

    note_ignored(tracking.ignored)
    note_blanked(tracking.blanked)
    count, log_evidence = tracking.steps, tracking.totals["log_evidence"]
    if table.to_file and json:
        summary = {
            "model": handle.id,
            "version": handle.version,
            "digest": handle.digest,
            "output": str(output),
        }
        print_json({**summary, "steps": count, **tracking.totals, "ignored": tracking.ignored})
    elif table.to_file:
        say(f"wrote {count:,} steps to {output}; ln P(evidence) = {log_evidence:z.6f}")
    else:
        complain(f"ln P(evidence) = {log_evidence:z.6f}")


def _require_own_file(save: Path, *others: Path | None) -> None:
    if is_standard_stream(save) or save.resolve() in {each.resolve() for each in others if each}:
        raise typer.BadParameter(
            "the belief needs a file of its own, apart from the steps and the output",
            param_hint="--save",
        )


def _read_token(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace")
