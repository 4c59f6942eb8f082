"""Actions and their payoffs, as `--action` gives them."""

from beliefd.errors import InvalidQueryError
from beliefd_server.cli.common.numbers import read_numbers

ACTION_FORM = "NAME=STATE:PAYOFF,..."


def read_actions(words: list[str]) -> dict[str, dict[str, float] | float]:
    actions: dict[str, dict[str, float] | float] = {}
    for word in words:
        name, equals, payoffs = word.partition("=")
        if not equals:
            raise InvalidQueryError(f"{word!r} is not an action; write {ACTION_FORM}")
        if name in actions:
            raise InvalidQueryError(f"{name!r} is given twice")
        if ":" in payoffs:
            actions[name] = read_numbers(_split_payoffs(payoffs), ":", ACTION_FORM)
        else:
            [actions[name]] = read_numbers([word], "=", f"{ACTION_FORM} or NAME=PAYOFF").values()
    return actions


def _split_payoffs(text: str) -> list[str]:
    """A comma before an item's colon is part of a state's name, as in `(0,5]:10`."""
    items: list[str] = []
    for piece in text.split(","):
        if items and ":" not in items[-1]:
            items[-1] += f",{piece}"
        else:
            items.append(piece)
    return items
