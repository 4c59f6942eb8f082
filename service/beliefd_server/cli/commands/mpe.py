"""`beliefd mpe`"""

from enum import StrEnum
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from beliefd.text.formatting import probability
from beliefd_server.cli.common.findings import read_findings, read_names
from beliefd_server.cli.common.options import DoOption, EvidenceOption, JsonOption, ModelArgument
from beliefd_server.cli.common.output import mention_policy, print_answer, print_table
from beliefd_server.cli.common.server import Server, with_server

if TYPE_CHECKING:
    from beliefd import Explanation


class Method(StrEnum):
    EXACT = "exact"
    AUTO = "auto"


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
    method: Annotated[
        Method, typer.Option(help="auto gives the best found in time, if none can be proved.")
    ] = Method.EXACT,
    json: JsonOption = False,
) -> None:
    """Find the most probable explanations of evidence."""
    handle = server.model(model)
    findings, actions = read_findings(handle, evidence), read_findings(handle, do)
    ask = partial(handle.marginal_map, read_names(handle, over)) if over else handle.mpe
    best = ask(findings, do=actions, top=top, method=method.value, with_probability=True)
    if json:
        runners_up = [_fields(each) for each in best.runners_up]
        print_answer(best, **_fields(best), log_evidence=best.log_evidence, runners_up=runners_up)
    else:
        mention_policy(best.followed_policy)
        _print_side_by_side([best, *best.runners_up])


def _fields(explanation: "Explanation") -> dict[str, object]:
    names = "assignment", "log_joint", "probability", "proved", "log_upper_bound"
    return {name: getattr(explanation, name) for name in names}


def _print_side_by_side(ranked: list["Explanation"]) -> None:
    rows = [[name, *(each[name] for each in ranked)] for name in ranked[0].assignment]
    rows.append([""] * (len(ranked) + 1))
    # A long assignment's probability can round to zero; its logarithm still tells.
    if shown := [probability(each.probability) for each in ranked if each.probability]:
        rows.append(["P(this | evidence)", *shown, *[""] * (len(ranked) - len(shown))])
    rows.append(["ln P(this, evidence)", *(f"{each.log_joint:z.6f}" for each in ranked)])
    if not ranked[0].proved:
        rows.append(["not proved; at most", *(f"{each.log_upper_bound:z.6f}" for each in ranked)])
    ranks = ["", *(f"#{rank}" for rank in range(1, len(ranked) + 1))]
    print_table(rows, ranks if len(ranked) > 1 else ())
