"""Reading evidence and lists of names from the words of a command.

A name may itself hold `=`, `,` or `:`. Where the text can be read in more than one way, the
model's own names decide, so nothing needs escaping.
"""

import json
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache
from typing import Any, Protocol

from beliefd.errors import InvalidQueryError
from beliefd.text.spelling import loosely

Variables = Mapping[str, Sequence[str]]


class HasVariables(Protocol):
    @property
    def variables(self) -> Variables: ...


def read_findings(model: HasVariables, words: Iterable[str] | None) -> dict[str, Any]:
    """Evidence from `X=a`, `X=a,b`, `X=a:0.8,b:0.2` or a JSON object of such findings."""
    variables = cache(lambda: model.variables)
    findings: dict[str, Any] = {}
    for word in words or ():
        for name, value in _from_json(word) or [_from_text(word, variables)]:
            if name in findings:
                raise InvalidQueryError(
                    f"{name!r} is given twice; for one of several states, write {name}=a,b"
                )
            findings[name] = value
    return findings


def read_names(model: HasVariables, words: Iterable[str] | None) -> list[str]:
    """Variables' names, from words that may each list several: `A,B`."""
    words = list(words or ())
    if not any("," in word or "=" in word for word in words):
        return words
    is_variable = _matcher(model.variables)
    names = [name for word in words for name in _split_list(word, is_variable)]
    for name in names:
        if "=" in name and not is_variable(name):
            raise InvalidQueryError(
                f"{name!r} stands where a variable's name belongs; each finding needs its own -e"
            )
    return names


def _from_text(word: str, variables: Callable[[], Variables]) -> tuple[str, object]:
    name, equals, value = word.partition("=")
    if not equals:
        raise InvalidQueryError(f"{word!r} is not a finding; write VARIABLE=STATE")
    if not any(mark in value for mark in "=,:"):
        return name, value
    name, value, states = _split_finding(word, variables())
    return name, _read_value(name, value, _matcher(states))


def _split_finding(word: str, variables: Variables) -> tuple[str, str, Sequence[str]]:
    """Split at the `=` that follows a variable's name, as in `Age=>=7.5` or `x>=1=yes`."""
    loose = {loosely(name): states for name, states in variables.items()}
    splits = [(word[:at], word[at + 1 :]) for at, letter in enumerate(word) if letter == "="]
    known = [
        (name, value, variables.get(name) or loose[loosely(name)])
        for name, value in splits
        if loosely(name) in loose
    ]
    readings = [reading for reading in known if _matcher(reading[2])(reading[1])] or known
    if len(readings) > 1:
        names = " or ".join(repr(name) for name, _, _ in readings)
        raise InvalidQueryError(
            f'{word!r} may be about {names}; write it as JSON: {{"VARIABLE": "STATE"}}'
        )
    return readings[0] if readings else (*splits[0], ())


def _read_value(name: str, text: str, is_state: Callable[[str], bool]) -> object:
    def weighs_a_state(item: str) -> bool:
        state, _, weight = item.rpartition(":")
        return is_state(state) and _is_number(weight)

    if is_state(text):
        return text
    items = _split_list(text, lambda item: is_state(item) or weighs_a_state(item))
    if all(map(is_state, items)):
        return set(items)
    if all(map(weighs_a_state, items)):
        pairs = [item.rpartition(":") for item in items]
        return _without_repeats([(state, float(weight)) for state, _, weight in pairs])
    unknown = [item for item in items if not (is_state(item) or weighs_a_state(item))]
    if not unknown:
        raise InvalidQueryError(f"give every listed state of {name!r} a likelihood, or none")
    if any("=" in item for item in items[1:] if item in unknown):
        raise InvalidQueryError(f"cannot read {text!r} for {name!r}; each finding needs its own -e")
    return text  # which the server refuses, listing the states


def _split_list(text: str, is_item: Callable[[str], bool]) -> list[str]:
    """Split at commas, but not at those inside an item. The longest item wins."""
    pieces, items, start = text.split(","), [], 0
    while start < len(pieces):
        ends = range(len(pieces), start, -1)
        end = next((end for end in ends if is_item(",".join(pieces[start:end]))), start + 1)
        items.append(",".join(pieces[start:end]))
        start = end
    return items


def _from_json(word: str) -> list[tuple[str, object]]:
    if not word.lstrip().startswith("{"):
        return []
    try:
        findings = json.loads(word, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        if "=" in word and '"' not in word:
            return []
        raise InvalidQueryError(f"cannot read the evidence as JSON: {error}") from None
    return list(findings.items())


def _without_repeats(pairs: Sequence[tuple[str, object]]) -> dict[str, object]:
    values: dict[str, object] = {}
    for name, value in pairs:
        if name in values:
            raise InvalidQueryError(f"{name!r} is given twice")
        values[name] = value
    return values


def _matcher(names: Collection[str]) -> Callable[[str], bool]:
    """Whether a text may be one of the names. Which one it is, the server decides."""
    known = set(map(loosely, names))
    return lambda text: loosely(text) in known


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True
