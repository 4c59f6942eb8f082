"""The tables and sentences in which `next-test` and `explain` answer."""

from collections.abc import Iterator, Mapping, Sequence
from heapq import nlargest
from math import isnan
from typing import Any

from beliefd.results.report import Listing
from beliefd.text.formatting import probability

_STATES_SHOWN = 4


def list_tests(tests: Sequence[Any], targets: Sequence[str]) -> Listing:
    """Each outcome comes with the state of each target that it would make the likeliest."""
    valued, priced = tests[0].value is not None, any(test.cost != 1 for test in tests)

    def rows() -> Iterator[list[str]]:
        for test in tests:
            value, actions = [f"{test.value or 0:.6g}"] * valued, test.actions
            lead = [test.variable, *value, f"{test.bits:.4f}", *[f"{test.cost:g}"] * priced]
            for state, (chance, posterior) in test.outcomes.items():
                leaders = map(_leader, posterior.values())
                action = [actions[state]] if valued else []
                yield [*lead, state, probability(chance), *leaders, *action]
                lead = [""] * len(lead)

    leads = ["test", *["value"] * valued, "bits", *["cost"] * priced]
    then = [f"then {target}" for target in targets]
    return Listing([*leads, "outcome", "probability", *then, *["action"] * valued], rows())


def list_impacts(target: str, posterior: Any, impacts: Sequence[Any]) -> Listing:
    cases = [("all findings", "", posterior)]
    for each in impacts:
        size = f"{each.bits:.4f}" if each.weight is None else f"{each.weight:+z.4f}"
        cases.append((f"without {each.variable}", size, each.without))
    if not isinstance(posterior, dict):
        return Listing(["evidence", "bits", target], cases)
    likeliest = nlargest(_STATES_SHOWN, posterior, key=posterior.__getitem__)
    states = [state for state in posterior if state in likeliest]
    return Listing(
        ["evidence", "weight", *(f"{target}={state}" for state in states)],
        ([case, size, *(probability(belief[s]) for s in states)] for case, size, belief in cases),
    )


def verdict(conflict: float, rarity: float | None, at_odds: bool | None) -> str:
    if isnan(conflict):
        return "The model does not determine the findings' conflict under this intervention."
    value = f"conflict = {conflict:z.6f}"
    if rarity is None:
        return f"{value}: telling how rare that is needs more time or memory"
    judged = "are at odds" if at_odds else "are not at odds"
    share = f"about {rarity:.{1 if rarity < 0.1 else 0}%}"
    return f"{value}: the findings {judged} ({share} of the model's own cases reach that)"


def _leader(distribution: Mapping[str, float]) -> str:
    state = max(distribution, key=distribution.__getitem__)
    return f"{state} {probability(distribution[state])}"
