"""`beliefd sample`"""

from typing import TYPE_CHECKING, Annotated

import typer

from beliefd_server.cli.common.files import replacing
from beliefd_server.cli.common.findings import read_findings, read_names
from beliefd_server.cli.common.options import DoOption, EvidenceOption, ModelArgument, OutputOption
from beliefd_server.cli.common.output import mention_policy, print_answer, say
from beliefd_server.cli.common.progress import progress_bar
from beliefd_server.cli.common.server import Server, with_server

if TYPE_CHECKING:
    from beliefd import Samples


@with_server
def sample(
    server: Server,
    model: ModelArgument,
    variables: Annotated[
        list[str] | None, typer.Argument(metavar="VARIABLE", help="Unset: every variable.")
    ] = None,
    count: Annotated[int, typer.Option("--count", "-n", min=0, help="How many draws.")] = 10,
    evidence: EvidenceOption = None,
    do: DoOption = None,
    seed: Annotated[int | None, typer.Option(min=0, help="Makes the draws repeatable.")] = None,
    output: OutputOption = None,
    json: Annotated[
        bool, typer.Option("--json", help="Print JSON: the draws, or with -o a summary.")
    ] = False,
) -> None:
    """Draw random cases, given evidence, as CSV or Parquet."""
    from beliefd_server.cli.common.tables import TableOutput, as_cells

    table = TableOutput(output, json)
    handle = server.model(model)
    names = read_names(handle, variables)
    findings, actions = read_findings(handle, evidence), read_findings(handle, do)
    last: Samples
    drawn = 0

    def receive(part: "Samples") -> None:
        nonlocal last, drawn
        last, drawn = part, drawn + len(part)
        write(as_cells(dict(part.items()), declared=part.variables))
        progress(drawn, count)

    with (
        replacing(output) as file,
        progress_bar("Drawing", table.shows_progress) as progress,
        table.writing(file) as write,
    ):
        handle.stream_samples(count, receive, findings, variables=names, do=actions, seed=seed)
    mention_policy(last.followed_policy)
    if table.to_file and json:
        print_answer(last, output=str(output), rows=count, seed=last.seed)
    elif table.to_file:
        source = f"{last.model_id}@{last.version}"
        say(f"wrote {count:,} draws from {source} to {output}, with seed {last.seed}")
