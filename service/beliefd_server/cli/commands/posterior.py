"""`beliefd posterior`"""

from collections.abc import Iterator
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from beliefd.results.mixture import Mixture
from beliefd.text.formatting import probability
from beliefd_server.cli.common.findings import read_findings, read_names
from beliefd_server.cli.common.options import DoOption, EvidenceOption, JsonOption, ModelArgument
from beliefd_server.cli.common.output import bar, print_answer, print_table, say
from beliefd_server.cli.common.server import Server, with_server

if TYPE_CHECKING:
    from beliefd import Posterior


class Method(StrEnum):
    EXACT = "exact"
    SAMPLING = "sampling"
    AUTO = "auto"


@with_server
def posterior(
    server: Server,
    model: ModelArgument,
    targets: Annotated[
        list[str] | None, typer.Argument(metavar="TARGET", help="Unset: every variable.")
    ] = None,
    evidence: EvidenceOption = None,
    do: DoOption = None,
    method: Annotated[
        Method, typer.Option(help="auto is exact if that fits in memory, and samples if not.")
    ] = Method.EXACT,
    samples: Annotated[int | None, typer.Option(min=1, help="How many, if sampling.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="Makes sampling repeatable.")] = None,
    json: JsonOption = False,
) -> None:
    """Give each target's probabilities, given evidence."""
    handle = server.model(model)
    answer = handle.posterior(
        read_names(handle, targets),
        read_findings(handle, evidence),
        do=read_findings(handle, do),
        method=method.value,
        samples=samples,
        seed=seed,
    )
    if json:
        _print_json(answer)
        return
    print_table(_rows(answer))
    say("", f"ln P(evidence) = {answer.log_evidence:z.6f}")
    if not answer.exact:
        say(f"Estimates ± one standard error, worth {answer.effective_samples:,.0f} samples")


def _print_json(answer: "Posterior") -> None:
    estimated = {
        "standard_error": answer.standard_error,
        "effective_samples": answer.effective_samples,
    }
    print_answer(
        answer,
        posterior=dict(answer),
        log_evidence=answer.log_evidence,
        exact=answer.exact,
        **({} if answer.exact else estimated),
    )


def _rows(answer: "Posterior") -> Iterator[tuple[str, ...]]:
    for name, distribution in answer.items():
        if isinstance(distribution, Mixture):
            low, high = distribution.interval(0.95)
            yield name, str(distribution), "", f"95% from {low:z.6g} to {high:z.6g}"
            continue
        for position, (state, value) in enumerate(distribution.items()):
            error = "" if answer.exact else f" ± {answer.standard_error[name][state]:.2g}"
            yield "" if position else name, state, probability(value) + error, bar(value)
