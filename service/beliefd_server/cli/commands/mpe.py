"""`beliefd mpe`"""

from typing import TYPE_CHECKING, Annotated

import typer

from beliefd.text.formatting import probability
from beliefd_server.cli.common.findings import read_findings, read_names
from beliefd_server.cli.common.options import DoOption, EvidenceOption, JsonOption, ModelArgument
from beliefd_server.cli.common.output import mention_policy, print_answer, print_table
from beliefd_server.cli.common.server import Server, with_server

if TYPE_CHECKING:
    from beliefd import Explanation


@with_server
def mpe(
    server: Server,
    model: ModelArgument,
    evidence: EvidenceOption = None,
    do: DoOption = None,
    over: Annotated[
        list[str] | None,
        typer.Option(metavar="VARIABLE", help="Explain only these, summing out the rest."),
    ] = None,
    top: Annotated[int, typer.Option(metavar="K", min=1, help="How many explanations.")] = 1,
    json: JsonOption = False,
) -> None:
    """Find the most probable explanations of evidence."""
    handle = server.model(model)
    findings, actions = read_findings(handle, evidence), read_findings(handle, do)
    if over:
        best = handle.marginal_map(read_names(handle, over), findings, do=actions, top=top)
    else:
        best = handle.mpe(findings, do=actions, top=top)
    mention_policy(best)
    if json:
        runners_up = [_fields(each) for each in best.runners_up]
        print_answer(best, **_fields(best), log_evidence=best.log_evidence, runners_up=runners_up)
    else:
        _print_side_by_side([best, *best.runners_up])


def _fields(explanation: "Explanation") -> dict[str, object]:
    return {name: getattr(explanation, name) for name in ("assignment", "log_joint", "probability")}


def _print_side_by_side(ranked: list["Explanation"]) -> None:
    rows = [[name, *(each[name] for each in ranked)] for name in ranked[0].assignment]
    rows.append([""] * (len(ranked) + 1))
    # A long assignment's probability can round to zero; its logarithm still tells.
    if shown := [probability(each.probability) for each in ranked if each.probability]:
        rows.append(["P(this | evidence)", *shown, *[""] * (len(ranked) - len(shown))])
    rows.append(["ln P(this, evidence)", *(f"{each.log_joint:z.6f}" for each in ranked)])
    ranks = ["", *(f"#{rank}" for rank in range(1, len(ranked) + 1))]
    print_table(rows, ranks if len(ranked) > 1 else ())
