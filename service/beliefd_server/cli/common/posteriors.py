"""Printing a posterior."""

from collections.abc import Iterator
from math import isnan
from typing import TYPE_CHECKING

from beliefd.results.mixture import Mixture
from beliefd.text.formatting import probability
from beliefd_server.cli.common.output import bar, print_answer, print_table, say

if TYPE_CHECKING:
    from beliefd import Posterior


def print_posterior(answer: "Posterior", json: bool) -> None:
    if json:
        _print_json(answer)
        return
    print_table(_rows(answer))
    chance = "is not determined" if isnan(answer.log_evidence) else f"= {answer.log_evidence:z.6f}"
    say("", f"ln P(evidence) {chance}")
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
            yield name, str(distribution), "", f"95% from {low:z.6g} to {high:z.6g}" * (low < high)
            continue
        for position, (state, value) in enumerate(distribution.items()):
            error = "" if answer.exact else f" ± {answer.standard_error[name][state]:.2g}"
            yield "" if position else name, state, probability(value) + error, bar(value)
