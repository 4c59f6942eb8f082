"""What the text in a spreadsheet's cell means, on the way in and on the way out."""

import re
from collections.abc import Container, Iterable, Sequence, Set
from unicodedata import normalize

from beliefd.errors import InvalidQueryError
from beliefd_server.data.columns import Cell
from beliefd_server.network.blanks import Blanks
from beliefd_server.network.quoting import quote

_BLANKS = Blanks(["NA"])  # R writes it, and a file has no other way to tell it from text
_NUMBER = re.compile(r"[-+]?(?:[0-9]++[.,]?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?")
_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_FORMULA_START = re.compile(r"[\t\r]|\s*+[-+=@＝＋－＠]")
_ONLY_SIGNS = re.compile(r"[-+][-+/]*+")
_TEXT_MARK = "'"  # spreadsheets show what follows it as text

MAY_BE_FORMULA = r"^[\s\x1c-\x1f]*[-+=@＝＋－＠]|^[\t\r]"
PLAIN_NUMBER = r"^[-+]?[0-9]+\.?[0-9]*$"
"""For sifting a long column in polars: `defuse` changes only what matches the first alone."""


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def are_words(states: Iterable[str]) -> bool:
    """Whether none of them is lost when a column is read as numbers and blanks."""
    return not any(is_number(each) or each.lower() in ("na", "nan", "inf") for each in states)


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


def decimal_mark(cells: Iterable[str]) -> str:
    """The one that some number has, and that cannot stand between its thousands; or none."""
    texts = (cell.strip() for cell in cells if "," in cell or "." in cell)
    proofs = "".join(text for text in texts if is_number(text) and not _THOUSANDS.fullmatch(text))
    return next((mark for mark in ",." if mark in proofs), "")


def refuse_points_between_thousands(
    name: str, values: Sequence[Cell], states: Set[str], *, has_decimal_commas: bool
) -> None:
    """Where semicolons separate the cells, 1.290 beside 85 may well be over a thousand."""
    numbers = [each for each in values if isinstance(each, str) and is_number(each)]
    points = [text for text in numbers if "." in text and text not in states]
    is_suspect = has_decimal_commas or any("." not in text for text in numbers)
    if points and is_suspect and all(map(_THOUSANDS.fullmatch, points)):
        raise InvalidQueryError(
            f"in the column {quote(name)}, {quote(points[0])} may have a decimal point or a mark "
            "between thousands; save the file without such marks, or with commas between its cells"
        )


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


def number_spellings(values: Iterable[Cell], states: Set[str]) -> list[Cell]:
    """One text of each kind that the two functions above tell apart."""
    texts = (value for value in values if isinstance(value, str))
    kinds = {
        (is_number(text), "," in text, "." in text, _has_thousands(text), text in states): text
        for text in texts
    }
    return list(kinds.values())


def _has_thousands(text: str) -> bool:
    return bool(_THOUSANDS.fullmatch(text))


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
