"""The syntax that Hugin and Netica share: `head { name = value; ... }`, nested."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from beliefd.errors import InvalidModelError
from beliefd_server import limits
from beliefd_server.formats.common.draft import too_deep
from beliefd_server.formats.common.grammar import Block, Grammar, blocks, line_of, tokens
from beliefd_server.network.quoting import quote

STRING = r'"(?:[^"\\]++|\\[\s\S])*+"'

_IN_INTERVAL = r";(?=[-+.\w]++[\[\])])"  # aGrUM writes states such as [0;1.5[ without quotes
_RULES = rf"""
    start: _item*
    _item: TEXT? ";" | section
    section: TEXT "{{" _item* TEXT? "}}"

    TEXT: /(?:{STRING}|[^;{{}}"\s])(?:{STRING}|[^;{{}}"]++|{_IN_INTERVAL})*+/
    %ignore /\s++/
"""
_ESCAPE = re.compile(r"\\(\n[ \t]*+|.)")
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", '"': '"', "\\": "\\"}
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r"})
_TOO_DEEP = re.compile(rf"\((?:\s*+\(){{{limits.MAX_NESTING}}}")


class Value(NamedTuple):
    text: str
    line: int

    def flat(self) -> str:
        """A list without its brackets and commas, on the same lines."""
        if _TOO_DEEP.search(self.text):
            raise too_deep(self.line)
        return self.text.replace("(", " ").replace(")", " ").replace(",", " ")


@dataclass(frozen=True)
class Section:
    head: str
    line: int
    block: Block

    @property
    def keyword(self) -> str:
        """The head's first word, in lower case."""
        return re.split(r"\W", self.head, maxsplit=1)[0].lower()

    def sections(self) -> list["Section"]:
        headed = ((tokens(block)[0], block) for block in blocks(self.block, "section"))
        return [Section(head.strip(), line_of(head), block) for head, block in headed]

    def attributes(self, *wanted: str) -> dict[str, Value]:
        """Those of the wanted attributes that are present. Names may be in any letter case."""
        found: dict[str, Value] = {}
        for statement in tokens(self.block)[bool(self.head) :]:
            written, _, value = statement.partition("=")
            if (name := written.strip().lower()) in found:
                raise InvalidModelError(
                    f"line {line_of(statement)}: {quote(self.head)} gives `{name}` twice"
                )
            if name not in wanted and (words := name.split()) and words[-1] in wanted:
                raise InvalidModelError(
                    f"line {line_of(statement)}: stray text before `{words[-1]}`: {quote(written)}"
                )
            if name in wanted:
                found[name] = Value(value, line_of(statement) + written.count("\n"))
        return found

    def texts(self, *wanted: str) -> dict[str, str]:
        """`attributes` for those that change no probability: of two with one name, the last."""
        statements = (each.partition("=") for each in tokens(self.block)[bool(self.head) :])
        named = ((written.strip().lower(), value) for written, _, value in statements)
        return {name: value.strip() for name, value in named if name in wanted}


class SectionGrammar(Grammar):
    def __init__(self, title: str, *, comment: str) -> None:
        super().__init__(title, _RULES, string=STRING, comment=comment)

    def read(self, data: bytes) -> Section:
        return Section("", 1, self.parse(data))


def quoted(text: str) -> str:
    return f'"{text.translate(_ESCAPES)}"'


def unescape(word: str) -> str:
    """A bare word as it is, or what a quoted string stands for."""
    if not word.startswith('"'):
        return word
    return _ESCAPE.sub(_unescaped, word[1:-1])


def _unescaped(escape: re.Match[str]) -> str:
    is_continuation = escape[1].startswith("\n")
    return "" if is_continuation else _ESCAPED.get(escape[1], escape[0])
