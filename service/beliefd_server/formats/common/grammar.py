"""Parsing the formats that are made of blocks in braces, one statement at a time.

A table's numbers are one part of a statement, which numpy then reads. All patterns are possessive,
so that no input makes them backtrack.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from beliefd.errors import InvalidModelError
from beliefd_server import limits
from beliefd_server.data.text import decode
from beliefd_server.formats.common.draft import too_deep
from beliefd_server.formats.common.sizes import too_many_parts
from beliefd_server.network.quoting import quote

C_COMMENT = r"//[^\n]*+|/\*(?:[^*]++|\*(?!/))*+(?:\*/)?"
FILE = "file"
"""The kind of the outermost block."""


class Rule(NamedTuple):
    kind: str
    """If the last part is `{`, the rules for this kind apply within. With none, it is dropped."""
    parts: Sequence[str]
    """Patterns without groups, which white space may separate. The first selects the rule."""


EMPTY = Rule("", [";"])
_END = Rule("end", [r"\}|\Z"])


@dataclass(slots=True)
class Statement:
    kind: str
    parts: tuple[str, ...]
    line: int
    last_line: int
    """Where its last part starts."""
    children: list["Statement"]

    def all(self, kind: str) -> list["Statement"]:
        return [child for child in self.children if child.kind == kind]


class _Choice:
    """The rules of one kind of block as one pattern, which matches as many parts as it can."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self.complete: dict[int | None, tuple[str, int]] = {}
        """By the group of a rule's last part: its kind, and the group of its first."""
        alternatives, groups = [], 0
        for kind, (first, *rest) in rules:
            later = "".join(rf"(?:\s*+({part})" for part in rest) + ")?+" * len(rest)
            alternatives.append(f"({first}){later}")
            self.complete[groups + 1 + len(rest)] = kind, groups + 1
            groups += 1 + len(rest)
        self.match = re.compile(rf"\s*+(?:{'|'.join(alternatives)})").match


class Grammar:
    def __init__(
        self, title: str, blocks: Mapping[str, Sequence[Rule]], *, string: str, comment: str
    ) -> None:
        """`string` and `comment` are patterns; `string` ends with its closing quote."""
        self._title = title
        self._choices = {kind: _Choice([*rules, _END]) for kind, rules in blocks.items()}
        self._comment = re.compile(comment)
        self._string_or_comment = re.compile(f"{string}?|{comment}")

    def parse(self, data: bytes) -> Statement:
        text = decode(data)
        if self._comment.search(text):
            text = self._string_or_comment.sub(_blank_if_comment, text)
        block, outer = Statement(FILE, ("",), 1, 1, []), list[Statement]()
        position, line, counted = 0, 1, 0
        for _ in range(limits.MAX_FILE_PARTS):
            choice = self._choices[block.kind]
            match = choice.match(text, position)
            if not match or not (rule := choice.complete.get(last := match.lastindex or 0)):
                raise self._unexpected(text, match.end() if match else position)
            (kind, first), position = rule, match.end()
            if kind == _END.kind:
                if bool(match[last]) != bool(outer):
                    raise self._unexpected(text, match.start(last))
                if not outer:
                    return block
                block = outer.pop()
            elif kind:
                start = match.start(first)
                line += text.count("\n", counted, start)
                first_line, counted = line, match.start(last)
                line += text.count("\n", start, counted)
                parts = match.groups()[first - 1 : last]
                block.children.append(Statement(kind, parts, first_line, line, []))
                if parts[-1] == "{":
                    outer.append(block)
                    block = block.children[-1]
                    if len(outer) > limits.MAX_NESTING:
                        raise too_deep(line)
        raise too_many_parts()

    def _unexpected(self, text: str, position: int) -> InvalidModelError:
        if rest := text[position:].lstrip():
            found = rest[:100].partition("\n")[0]
            end, problem = len(text) - len(rest), f"did not expect {quote(found)}"
        else:
            end, problem = len(text.rstrip()), "the file ends too early"
        line = text.count("\n", 0, end) + 1
        return InvalidModelError(f"line {line}: not valid {self._title}: {problem}")


def _blank_if_comment(match: re.Match[str]) -> str:
    found = match[0]
    if found.startswith('"'):
        return found
    if found.startswith("/*") and not found.endswith("*/"):
        line = match.string.count("\n", 0, match.start()) + 1
        raise InvalidModelError(f"line {line}: a comment starts here, and never ends")
    return " " + "\n" * found.count("\n")
