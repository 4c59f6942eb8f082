"""XML as a small tree that knows its lines. An inline DTD is allowed; entities are not."""

import re
from codecs import BOM_UTF8
from dataclasses import dataclass
from functools import lru_cache
from xml.parsers.expat import errors

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser, ParseError

from beliefd.errors import InvalidModelError
from beliefd_server import limits
from beliefd_server.formats.common.draft import too_deep

# As in a pasted file, or one that was given a licence header.
_LATE_DECLARATION = re.compile(rb"\A((?:\s++|<!--.*?-->)++)(<\?xml[^>]*+>)", re.DOTALL)


@dataclass(slots=True)
class Element:
    """Tags and attribute names are in lower case, without their namespace."""

    tag: str
    attributes: dict[str, str]
    line: int
    children: list["Element"]
    pieces: list[str]

    @property
    def text(self) -> str:
        return "".join(self.pieces)

    def all(self, *tags: str) -> list["Element"]:
        return [child for child in self.children if child.tag in tags]

    def optional(self, tag: str) -> "Element | None":
        found = None
        for child in self.children:
            if child.tag == tag:
                if found:
                    raise InvalidModelError(f"line {child.line}: <{self.tag}> has a second <{tag}>")
                found = child
        return found

    def one(self, tag: str) -> "Element":
        if (found := self.optional(tag)) is None:
            raise InvalidModelError(f"line {self.line}: <{self.tag}> has no <{tag}>")
        return found

    def text_of(self, tag: str) -> str:
        found = self.optional(tag)
        return found.text if found else ""


def parse_xml(data: bytes) -> Element:
    """The root element. The XML parser decodes the bytes, as the file's declaration says."""
    # An editor that adds the mark of UTF-8 leaves the declaration as it was.
    builder = _Builder("utf-8" if data.startswith(BOM_UTF8) else None)
    try:
        builder.parser.feed(_LATE_DECLARATION.sub(rb"\2\1", data))
        builder.parser.close()
    except DefusedXmlException:
        raise InvalidModelError(
            f"line {builder.line}: the file declares an XML entity, which is not allowed"
        ) from None
    except ParseError as error:
        problem = str(error).partition(": line")[0]
        if problem == errors.XML_ERROR_INVALID_TOKEN:
            problem = "a character is out of place, or not in the encoding that the file declares"
        raise InvalidModelError(
            f"line {error.position[0]}: not well-formed XML: {problem}"
        ) from None
    except (ValueError, LookupError):
        raise InvalidModelError(
            "line 1: the file's encoding cannot be read; save it as UTF-8"
        ) from None
    return builder.open[0].children[0]


class _Builder:
    """Takes its events straight from expat: ElementTree's layer between them is slow."""

    def __init__(self, encoding: str | None) -> None:
        self.open = [Element("", {}, 0, [], [])]
        self.parser = DefusedXMLParser(target=object(), encoding=encoding)
        self._expat = expat = self.parser.parser
        expat.ordered_attributes = False
        expat.StartElementHandler, expat.EndElementHandler = self._start, self._end
        expat.CommentHandler = self._comment

    @property
    def line(self) -> int:
        return int(self._expat.CurrentLineNumber)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if len(self.open) > limits.MAX_NESTING:
            raise too_deep(self.line)
        if attributes and not _are_plain(*attributes):
            attributes = {_plain(name): value for name, value in attributes.items()}
        element = Element(_plain(tag), attributes, self._expat.CurrentLineNumber, [], [])
        self.open[-1].children.append(element)
        self.open.append(element)
        self._expat.CharacterDataHandler = element.pieces.append

    def _end(self, _tag: str) -> None:
        self.open.pop()
        self._expat.CharacterDataHandler = self.open[-1].pieces.append

    def _comment(self, text: str) -> None:
        self.open[-1].pieces.append(" " + "\n" * text.count("\n"))


@lru_cache
def _are_plain(*names: str) -> bool:
    return all(name == _plain(name) for name in names)


@lru_cache
def _plain(name: str) -> str:
    return name.rpartition("}")[2].lower()
