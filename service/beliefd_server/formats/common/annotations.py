"""Reading annotations. They change no probability, so one that is malformed is passed over."""

from collections.abc import Iterable
from math import isfinite

from beliefd_server import limits
from beliefd_server.network.annotations import Annotations


def coordinates(text: str, count: int = 2) -> list[float] | None:
    """The numbers of "(10, 20)" or "10 20", if there are `count` of them."""
    try:
        words = text.replace(",", " ").replace("(", " ").replace(")", " ").split(maxsplit=count)
        numbers = list(map(float, words))
    except ValueError:
        return None
    return numbers if len(numbers) == count and all(map(isfinite, numbers)) else None


def point(text: str) -> tuple[float, float] | None:
    found = text and coordinates(text)
    return (found[0], found[1]) if found else None


def prose(text: str) -> str:
    """A title or a comment. Bytes that are not UTF-8 are read as Windows wrote them."""
    if not text.isascii():
        data = text.encode(errors="surrogateescape")
        try:
            text = data.decode()
        except UnicodeDecodeError:
            text = data.decode("cp1252", errors="replace")
    return text.replace("\r\n", "\n").strip()[: limits.MAX_COMMENT_LENGTH]


def from_properties(name: str, properties: Iterable[str]) -> Annotations:
    """From the `key = value` properties of BIF and XMLBIF. aGrUM's description has no key."""
    fields = {}
    for text in properties:
        key, equals, value = text.partition("=")
        fields[key.strip().lower() if equals else "description"] = prose(value if equals else key)
    titles = (fields.get(key) for key in ("title", "label", "description"))
    title = next((each for each in titles if each and each != name), "")
    comments = (fields.get(key) for key in ("comment", "description"))
    comment = next((each for each in comments if each and each not in (name, title)), "")
    return Annotations(title, comment, point(fields.get("position", "")))
