"""The syntax that Hugin and Netica share: `head { name = value; ... }`, nested."""

import re
from typing import NamedTuple

from beliefd.errors import InvalidModelError
from beliefd_server import limits
from beliefd_server.formats.common.draft import too_deep
from beliefd_server.formats.common.grammar import EMPTY, FILE, Grammar, Rule, Statement
from beliefd_server.network.quoting import quote

STRING = r'"(?:[^"\\]++|\\[\s\S])*+"'

_IN_INTERVAL = r";(?=[-+.\w]++[\[\])])"  # aGrUM writes states such as [0;1.5[ without quotes
_TEXT = rf'(?:{STRING}|[^;{{}}"\s])(?:[^;{{}}"]++|{STRING}|{_IN_INTERVAL})*+'
_RULES = [Rule("item", [_TEXT, r"[;{]|(?=\})"]), EMPTY]
_FIRST_WORD = re.compile(r"\w*+")
_ESCAPE = re.compile(r"\\(\n[ \t]*+|.)")
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", '"': '"', "\\": "\\"}
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r"})
_TOO_DEEP = re.compile(rf"\((?:\s*+\(){{{limits.MAX_NESTING}}}")


class Value(NamedTuple):
    text: str
    line: int

    def flat(self) -> str:
        """A list without its brackets and commas, on the same lines."""
        if self.text.count("(") > limits.MAX_NESTING and _TOO_DEEP.search(self.text):
            raise too_deep(self.line)
        return self.text.replace("(", " ").replace(")", " ").replace(",", " ")


class Section:
    def __init__(self, block: Statement) -> None:
        self.head, self.line = block.parts[0].strip(), block.line
        self.keyword = next(_FIRST_WORD.finditer(self.head))[0].lower()
        """The head's first word, in lower case."""
        self._blocks: list[Statement] = []
        self._attributes: list[tuple[str, str, str, int]] = []
        """Each one's name in lower case and as written, its value and its line."""
        for child in block.children:
            if child.parts[1] == "{":
                self._blocks.append(child)
            else:
                written, _, value = child.parts[0].partition("=")
                self._attributes.append((written.strip().lower(), written, value, child.line))

    def sections(self) -> list["Section"]:
        return list(map(Section, self._blocks))

    def attributes(self, *wanted: str) -> dict[str, Value]:
        """Those of the wanted attributes that are present. Names may be in any letter case."""
        found: dict[str, Value] = {}
        for name, written, value, line in self._attributes:
            if name in found:
                raise InvalidModelError(f"line {line}: {quote(self.head)} gives `{name}` twice")
            if name in wanted:
                found[name] = Value(value, line + written.count("\n"))
            elif name.endswith(wanted) and (last := name.split()[-1]) in wanted:
                raise InvalidModelError(
                    f"line {line}: stray text before `{last}`: {quote(written)}"
                )
        return found

    def texts(self, *wanted: str) -> dict[str, str]:
        """`attributes` for those that change no probability: of two with one name, the last."""
        return {name: value.strip() for name, _, value, _ in self._attributes if name in wanted}


class SectionGrammar(Grammar):
    def __init__(self, title: str, *, comment: str) -> None:
        super().__init__(title, {FILE: _RULES, "item": _RULES}, string=STRING, comment=comment)

    def read(self, data: bytes) -> Section:
        return Section(self.parse(data))


def quoted(text: str) -> str:
    return f'"{text.translate(_ESCAPES)}"'


def unescape(word: str) -> str:
    """A bare word as it is, or what a quoted string stands for."""
    if not word.startswith('"'):
        return word
    return _ESCAPE.sub(_unescaped, word[1:-1]) if "\\" in word else word[1:-1]


def _unescaped(escape: re.Match[str]) -> str:
    is_continuation = escape[1].startswith("\n")
    return "" if is_continuation else _ESCAPED.get(escape[1], escape[0])
