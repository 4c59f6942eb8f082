"""What the text in a spreadsheet's cell means, on the way in and on the way out."""

import re
from collections.abc import Container, Sequence, Set
from unicodedata import normalize

from beliefd.errors import InvalidQueryError
from beliefd_server.data.columns import Cell
from beliefd_server.network.blanks import Blanks
from beliefd_server.network.quoting import quote

_BLANKS = Blanks(["NA"])  # R writes it, and a file has no other way to tell it from text
_NUMBER = re.compile(r"[-+]?(?:[0-9]++[.,]?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?")
_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}")
_FORMULA_START = re.compile(r"[\t\r]|\s*+[-+=@＝＋－＠]")
_ONLY_SIGNS = re.compile(r"[-+][-+/]*+")
_TEXT_MARK = "'"  # spreadsheets show what follows it as text


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def defuse(text: str) -> str:
    """The text in a form that no spreadsheet runs as a formula."""
    return _TEXT_MARK + text if _is_formula(text) else text


def tidy(text: str, declared: Container[str] = ()) -> str:
    """The name that a cell holds: without padding or the mark of `defuse`, unless so declared."""
    if text in declared:
        return text
    if (name := text.strip()).startswith(_TEXT_MARK) and _is_formula(name[1:]):
        name = name[1:]
    return name if name in declared else normalize("NFC", name)


def loosely(text: str) -> str:
    return tidy(text).casefold()


def value_of(text: str, states: Container[str]) -> str | None:
    """The name that a cell holds, or None for a blank."""
    name = text if text.isascii() and text.isalnum() else tidy(text, states)
    return None if name not in states and name in _BLANKS else name


def with_decimal_points(name: str, values: Sequence[Cell], states: Set[str]) -> Sequence[Cell]:
    """Decimal commas as points, where a column leaves no doubt that this is what they are."""
    texts = [value for value in values if isinstance(value, str) and value not in states]
    points = {text: text.replace(",", ".") for text in texts if "," in text}
    proof = next((text for text in points if not _THOUSANDS.fullmatch(text)), None)
    if proof is None or not all(map(is_number, points)):
        return values
    if rival := next((text for text in texts if "." in text and is_number(text)), None):
        if not states:  # nobody may need this column
            return values
        raise InvalidQueryError(
            f"the column {quote(name)} has both {quote(proof)} and {quote(rival)}; "
            "use one decimal mark, and none between thousands"
        )
    return [points.get(value, value) if isinstance(value, str) else value for value in values]


def with_numbers(values: Sequence[Cell], states: Container[str]) -> Sequence[Cell]:
    """Decimals that name no state as numbers: pandas writes 1 as 1.0 in a column with blanks."""
    return [
        float(value)
        if isinstance(value, str) and "." in value and value not in states and is_number(value)
        else value
        for value in values
    ]


def _is_formula(text: str) -> bool:
    if text[:1].isalnum() or not _FORMULA_START.match(text):
        return False
    plain = text.strip(" ")
    return not (is_number(plain) or _ONLY_SIGNS.fullmatch(plain))
