"""`beliefd learn`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import beliefd
from beliefd_server.cli.commands.export import write_model
from beliefd_server.cli.common.files import is_standard_stream
from beliefd_server.cli.common.learning import (
    BinsOption,
    BlanksOption,
    ByOption,
    ContinuousOption,
    DataArgument,
    IgnoreOption,
    StatesOption,
    TestOption,
    WeightsOption,
    read_bins,
    read_continuous,
    read_edges,
    read_latent,
    read_lists,
    read_states,
)
from beliefd_server.cli.common.local import register_locally
from beliefd_server.cli.common.options import EncodingOption, JsonOption
from beliefd_server.cli.common.output import complain, print_json, say
from beliefd_server.cli.common.progress import progress_bar
from beliefd_server.cli.common.reports import ChartOption, save_picture
from beliefd_server.cli.common.server import Server, is_file_name, with_server

if TYPE_CHECKING:
    from beliefd.results.learning import Fit

_GIVEN, _FOUND, _TABLES = "A given graph", "Finding a graph", "Tables"
_REPORTED = (
    "rows",
    "cases",
    "blanks",
    "log_likelihood",
    "bic",
    "converged",
    "iterations",
    "hidden",
    "ignored",
    "unseen_counts",
    "unseen",
    "notes",
    "edges",
    "undirected",
    "target",
    "method",
    "log_losses",
    "shrinkage",
)


def _option(panel: str, metavar: str, help: str, *flags: str) -> Any:
    return typer.Option(*flags, metavar=metavar, help=help, rich_help_panel=panel)


@with_server
def learn(
    server: Server,
    data: DataArgument,
    id: Annotated[
        str | None, typer.Option("--id", help="Register under this ID. Unset: the file's stem.")
    ] = None,
    label: Annotated[str | None, typer.Option(help="Point this label at the version.")] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            dir_okay=False,
            help="Write the model here. Without --id, this needs no server.",
        ),
    ] = None,
    states: StatesOption = None,
    bins: BinsOption = None,
    continuous: ContinuousOption = None,
    blanks: BlanksOption = None,
    ignore: IgnoreOption = None,
    weights: WeightsOption = None,
    encoding: EncodingOption = None,
    like: Annotated[
        str | None, _option(_GIVEN, "MODEL", "Take the graph and states of this model or file.")
    ] = None,
    edge: Annotated[list[str] | None, _option(_GIVEN, "A:B", "An edge from A to B.")] = None,
    latent: Annotated[
        list[str] | None, _option(_GIVEN, "NAME=N", "A hidden variable with N states, or NAME=a,b.")
    ] = None,
    fixed: Annotated[
        list[str] | None, _option(_GIVEN, "NAME", "Keep this variable's table from --like.")
    ] = None,
    by: ByOption = None,
    keep_zeros: Annotated[
        bool, _option(_GIVEN, "", "Keep the zeros of a dynamic --like.", "--keep-zeros")
    ] = False,
    target: Annotated[
        str | None, _option(_FOUND, "COLUMN", "Learn a classifier, to predict this column.")
    ] = None,
    method: Annotated[
        str | None,
        _option(_FOUND, "NAME", "search or pc; with --target, auto, naive, tan or search."),
    ] = None,
    bootstrap: Annotated[
        int | None, _option(_FOUND, "N", "Show how many of N resampled graphs have each edge.")
    ] = None,
    chart: ChartOption = None,
    require: Annotated[list[str] | None, _option(_FOUND, "A:B", "An edge to have.")] = None,
    forbid: Annotated[list[str] | None, _option(_FOUND, "A:B", "An edge not to have.")] = None,
    tier: Annotated[
        list[str] | None, _option(_FOUND, "A,B", "Repeat, causes first: no edge runs backwards.")
    ] = None,
    max_parents: Annotated[int | None, _option(_FOUND, "N", "For any one variable.")] = None,
    score: Annotated[str | None, _option(_FOUND, "NAME", "bic (the default) or bdeu.")] = None,
    test: TestOption = None,
    alpha: Annotated[float | None, _option(_FOUND, "P", "PC's level. Unset: 0.01.")] = None,
    max_given: Annotated[int | None, _option(_FOUND, "N", "PC's largest given set.")] = None,
    pseudo_count: Annotated[
        float | None, _option(_TABLES, "N", "Added to every count. Unset: 1, or 0 with a prior.")
    ] = None,
    equivalent_sample_size: Annotated[
        float | None, _option(_TABLES, "ROWS", "The weight of --like as a prior, or of BDeu's.")
    ] = None,
    tolerance: Annotated[float | None, _option(_TABLES, "X", "Ends EM. Unset: 1e-8.")] = None,
    max_iterations: Annotated[int | None, _option(_TABLES, "N", "Of EM. Unset: 1000.")] = None,
    restarts: Annotated[
        int | None, typer.Option(metavar="N", help="Of the search, or of EM on a given graph.")
    ] = None,
    seed: Annotated[int, typer.Option(help="Seeds the restarts.")] = 0,
    json: JsonOption = False,
) -> None:
    """Learn a model from data: its tables if you give the graph, and otherwise the graph too."""
    given = _those_set(
        like=like, edges=read_edges(edge), latent=read_latent(latent), fixed=read_lists(fixed)
    )
    found = _those_set(
        target=target,
        method=method,
        bootstrap=bootstrap,
        required=read_edges(require),
        forbidden=read_edges(forbid),
        tiers=tier and [read_lists([each]) for each in tier],
        max_parents=max_parents,
        score=score,
        test=test,
        alpha=alpha,
        max_given=max_given,
    )
    if given and found:
        raise typer.BadParameter("the options for a given graph and for finding one do not mix")
    if given and chart:
        raise typer.BadParameter("--chart draws a graph that was found; for any model, use draw")
    tuning = _those_set(tolerance=tolerance, max_iterations=max_iterations, restarts=restarts)
    if target and (tuning or equivalent_sample_size or found.keys() - {"target", "method"}):
        raise typer.BadParameter(
            "a classifier takes --method, but no other option for a search or EM"
        )
    if output:
        _check_output(output, data)
    needs_server = bool(id or label or not output)
    if like and is_file_name(like):
        if needs_server:
            raise typer.BadParameter("--like FILE learns with no server: give -o, and no --id")
        client = server.local_client()
        given["like"] = register_locally(client, Path(like))
    elif like:
        needs_server, client = True, server.client
        given["like"] = server.registered_model(like)
    else:
        client = server.client if needs_server else server.local_client()
    call: Any = client.learn_parameters if given else client.learn_structure
    call = client.learn_classifier if target else call
    options = _those_set(
        states=read_states(states) or None,
        bins=read_bins(bins) if bins else None,
        continuous=read_continuous(continuous),
        equivalent_sample_size=equivalent_sample_size,
    )
    if like and given["like"].describe().previous:
        if options or edge or latent:
            raise typer.BadParameter("a dynamic --like gives the states and graph, and is no prior")
        call, options = client.learn_sequences, {"by": by, "keep_zeros": keep_zeros}
    elif by is not None or keep_zeros:
        raise typer.BadParameter(
            "--by and --keep-zeros learn from sequences: give a dynamic --like"
        )
    with progress_bar("learning") as advance:
        fit = call(
            id or (Path(data.name.removesuffix(".gz")).stem if needs_server else "model"),
            data,
            **given,
            **found,
            **options,
            blanks=read_lists(blanks),
            ignore=read_lists(ignore),
            weights=weights,
            encoding=encoding,
            pseudo_count=pseudo_count,
            **tuning,
            seed=seed,
            label=label,
            progress=lambda progress: advance(progress.done, progress.total),
        )
    places = (
        {"model": fit.model_id, "version": fit.version, "digest": fit.digest}
        if needs_server
        else {}
    )
    if output:
        write_model(fit.model, output)
        places["output"] = str(output)
    if chart:
        save_picture(chart, fit.picture().svg)
    if json:
        fields = {name: getattr(fit, name) for name in _REPORTED if hasattr(fit, name)}
        if bootstrap:
            fields["strengths"] = [
                {"x": x, "y": y, "strength": share, "direction": fit.direction[x, y]}
                for (x, y), share in fit.strength.items()
            ]
        print_json(places | fields)
        return
    _print_fit(fit)
    say(*[f"registered {fit.model.reference}"] * needs_server, *[f"wrote {output}"] * bool(output))


def _check_output(output: Path, data: Path) -> None:
    """Before the work, which may be long and would be lost."""
    from beliefd_server.formats import EXPORT_FORMATS

    if is_standard_stream(output) or (output.exists() and output.samefile(data)):
        raise typer.BadParameter("-o needs a file of its own, such as model.bif")
    if not output.parent.is_dir():
        raise typer.BadParameter(f"there is no folder {output.parent}")
    if Path(output.name.lower().removesuffix(".gz")).suffix[1:] not in ("", *EXPORT_FORMATS):
        raise typer.BadParameter(f"-o must end in one of {', '.join(EXPORT_FORMATS)}")


def _those_set(**options: object) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _print_fit(fit: "Fit[Any]") -> None:
    undirected = set(getattr(fit, "undirected", ()))
    for parent, child in getattr(fit, "edges", ()):
        edge = f"{parent} {'--' if (parent, child) in undirected else '->'} {child}"
        if isinstance(fit, beliefd.StructureFit) and fit.strength and fit.direction:
            joined, directed = fit.strength[parent, child], fit.direction[parent, child]
            edge += f"  (strength {joined:.2f}, direction {directed:.2f})"
        say(edge)
    if isinstance(fit, beliefd.ClassifierFit):
        losses = ", ".join(f"{method} {loss:.4f}" for method, loss in fit.log_losses.items())
        say(f"method: {fit.method}" + f" (cross-validated log loss: {losses})" * bool(losses))
    blanks = f" with {fit.blanks:,} blanks" if fit.blanks else ""
    cases = f" for {fit.cases:,.10g} cases" if fit.cases != fit.rows else ""
    scores = f"log-likelihood {fit.log_likelihood:.2f}, BIC {fit.bic:.2f}"
    say(f"{fit.rows:,} rows{cases}{blanks}: {scores}")
    notes = list(fit.notes)
    if undirected:
        notes.append("the data cannot tell the direction of an edge shown as --")
    if fit.ignored:
        notes.append(f"columns not used: {', '.join(fit.ignored)}")
    if fit.unseen_counts:
        counts = ", ".join(f"{name} ({count:,})" for name, count in fit.unseen_counts.items())
        notes.append(f"no row shows some configurations of the parents of: {counts}")
    for note in notes:
        complain(f"note: {note}")
    if not fit.converged:
        complain("warning: learning stopped at a limit; see --max-iterations and --max-given")
