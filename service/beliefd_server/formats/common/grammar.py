"""Parsing the formats that are made of blocks in braces.

A grammar takes a table's numbers as one token, which numpy then reads. Its patterns are
possessive, so that no input makes them backtrack.
"""

import re

from lark import Lark, Token, Tree, UnexpectedInput, UnexpectedToken

from beliefd.errors import InvalidModelError
from beliefd_server import limits
from beliefd_server.data.text import decode
from beliefd_server.formats.common.draft import too_deep
from beliefd_server.formats.common.sizes import too_many_parts
from beliefd_server.network.quoting import quote

C_COMMENT = r"//[^\n]*+|/\*(?:[^*]++|\*(?!/))*+(?:\*/)?"

_DEPTH_CHANGE = {"LBRACE": 1, "RBRACE": -1}

Block = Tree[Token]


class Grammar:
    def __init__(self, title: str, rules: str, *, string: str, comment: str) -> None:
        """`string` and `comment` are patterns; `string` ends with its closing quote."""
        self._title = title
        self._parser = Lark(rules, parser="lalr", maybe_placeholders=False)
        self._string_or_comment = re.compile(f"{string}?|{comment}")

    def parse(self, data: bytes) -> Block:
        text = self._string_or_comment.sub(_blank_if_comment, decode(data))
        try:
            return self._parse(text)
        except UnexpectedInput as error:
            if isinstance(error, UnexpectedToken) and error.token.type == "$END":
                line, problem = text.rstrip().count("\n") + 1, "the file ends too early"
            else:
                start = error.pos_in_stream or 0
                found = text[start : start + 100].partition("\n")[0]
                line, problem = error.line, f"did not expect {quote(found)}"
            raise InvalidModelError(f"line {line}: not valid {self._title}: {problem}") from None

    def _parse(self, text: str) -> Block:
        parser, depth = self._parser.parse_interactive(text), 0
        for count, token in enumerate(parser.iter_parse()):
            if count > limits.MAX_FILE_PARTS:
                raise too_many_parts()
            depth += _DEPTH_CHANGE.get(token.type, 0)
            if depth > limits.MAX_NESTING:
                raise too_deep(line_of(token))
        tree: Block = parser.feed_eof()  # type: ignore[no-untyped-call]
        return tree


def tokens(block: Block) -> list[Token]:
    return [child for child in block.children if isinstance(child, Token)]


def blocks(block: Block, kind: str) -> list[Block]:
    return [child for child in block.children if isinstance(child, Tree) and child.data == kind]


def line_of(token: Token) -> int:
    return token.line or 1


def _blank_if_comment(match: re.Match[str]) -> str:
    found = match[0]
    if found.startswith('"'):
        return found
    if found.startswith("/*") and not found.endswith("*/"):
        line = match.string.count("\n", 0, match.start()) + 1
        raise InvalidModelError(f"line {line}: a comment starts here, and never ends")
    return " " + "\n" * found.count("\n")
