"""`beliefd cross-validate`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from beliefd_server.cli.common.evaluation import (
    PositiveOption,
    TargetArgument,
    as_json,
    reporting_failures,
    show,
)
from beliefd_server.cli.common.learning import (
    BinsOption,
    BlanksOption,
    DataArgument,
    IgnoreOption,
    StatesOption,
    UnknownOption,
    WeightsOption,
    read_bins,
    read_edges,
    read_lists,
    read_states,
)
from beliefd_server.cli.common.local import register_locally
from beliefd_server.cli.common.options import EncodingOption, JsonOption
from beliefd_server.cli.common.output import print_json
from beliefd_server.cli.common.progress import progress_bar
from beliefd_server.cli.common.reports import ChartOption
from beliefd_server.cli.common.server import Server, is_file_name, with_server


@with_server
def cross_validate(
    server: Server,
    data: DataArgument,
    target: TargetArgument,
    method: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="auto (the default), naive, tan or search; with --structure, search or pc.",
        ),
    ] = None,
    structure: Annotated[
        bool, typer.Option("--structure", help="Learn a graph of everything, not a classifier.")
    ] = False,
    like: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Learn the tables of this model's graph.")
    ] = None,
    edge: Annotated[
        list[str] | None, typer.Option(metavar="A:B", help="Or of the graph with these edges.")
    ] = None,
    folds: Annotated[int, typer.Option(min=2, help="How many.")] = 5,
    seed: Annotated[int, typer.Option(help="Seeds the folds and the learner.")] = 0,
    unknown: UnknownOption = "blank",
    positive: PositiveOption = None,
    states: StatesOption = None,
    bins: BinsOption = None,
    blanks: BlanksOption = None,
    ignore: IgnoreOption = None,
    weights: WeightsOption = None,
    encoding: EncodingOption = None,
    chart: ChartOption = None,
    json: JsonOption = False,
) -> None:
    """Score a way of learning on rows that it has not seen. Needs no server, but for --like ID."""
    if (like or edge) and (method or structure):
        raise typer.BadParameter("the options for a given graph and for finding one do not mix")
    options: dict[str, Any] = {"method": method} if method else {}
    client = server.client if like and not is_file_name(like) else server.local_client()
    if like or edge:
        model = register_locally(client, Path(like)) if like and is_file_name(like) else like
        options = {"learner": "parameters", "like": model, "edges": read_edges(edge)}
    elif structure:
        options["learner"] = "structure"
    with reporting_failures(), progress_bar("folds") as advance:
        found = client.cross_validate(
            data,
            target,
            folds=folds,
            seed=seed,
            unknown=unknown,
            positive=positive,
            progress=lambda progress: advance(progress.done, progress.total),
            states=read_states(states),
            bins=read_bins(bins),
            blanks=read_lists(blanks),
            ignore=read_lists(ignore),
            weights=weights,
            encoding=encoding,
            **options,
        )
    show(found, chart, in_text=not json)
    if json:
        print_json(as_json(found) | {"folds": [fold._asdict() for fold in found.folds]})
