"""How BIF and dsc write names, lists of states and properties."""

import re
from collections.abc import Iterator, Sequence

from beliefd_server.formats.bif.padding import is_padded
from beliefd_server.formats.common.annotations import from_properties
from beliefd_server.formats.common.draft import Draft, fault, numbers_of, unsupported
from beliefd_server.formats.common.grammar import Rule, Statement
from beliefd_server.formats.common.identifiers import EXTRAS

STRING = r'"[^"\n]*+"'
IN_BRACES = rf'\{{(?:{STRING}|[^{{}}"]++|"|\{{[^{{}}\n]*+\}})*+\}}'
# Some writers leave out the semicolon, so the start of another statement ends a property too.
PROPERTY = (
    rf'property\b(?:{STRING}|[^;"\n{{}}]++|"|\{{[^{{}}\n]*+\}}'
    r"|\n\s*+(?!(?:property|type|table|default|variable|probability)\b|[(}]))*+;?"
)
NAME = rf'(?:{STRING}|[^{{}};"\s])(?:{STRING}|[^{{}};"\n]++)*+'
TYPE = Rule("type", [rf"(?i:type)\b[^{{}};]*+(?:{IN_BRACES}[ ]*+;?|;)"])
PROBABILITY = Rule("probability", ["(?i:probability)", rf'\((?:{STRING}|[^{{}};"]++)*+', IN_BRACES])
EDGES_PROPERTY = "property beliefd_edges ="
EXTRAS_PROPERTY = f"property {EXTRAS} ="

_TYPE = re.compile(
    r"type[\s:=]*+(\w*+)\s*+(?:\[\s*+([0-9]{1,9})\s*+\])?[\s=]*+(?:\{(.*)\})?",
    re.DOTALL | re.IGNORECASE,
)
_WORD = re.compile(rf'{STRING}|[^\s,"]++')
_IN_BRACKETS = r"[(\[][^()\[\]]*+[)\]]"
_INTERVAL_OR_WORD = re.compile(rf"{_IN_BRACKETS}|[^\s,]++")
_BETWEEN_COMMAS = re.compile(rf"(?=[^\s,])(?:{_IN_BRACKETS}|[^,])++")


def declare(draft: Draft, variable: Statement) -> tuple[str, Sequence[float] | None]:
    """Returns the variable's name and edges. The draft gets no edges for padded states."""
    line, name = variable.line, unquote(variable.parts[1])
    types, properties = [], []
    for statement in variable.children:
        if statement.kind == TYPE.kind:
            types.append(statement)
        elif "=" in statement.parts[0]:
            properties.append(statement.parts[0])
    if len(types) != 1:
        raise fault(line, name, f"it needs one `type discrete` statement, and has {len(types)}")
    edges = None
    for text in properties:
        if text.startswith(EDGES_PROPERTY):
            edges = numbers_of(line, name, text[len(EDGES_PROPERTY) :].rstrip(";"), "edges")
    states = _states(name, types[0])
    draft.declare(line, name, states, None if is_padded(states) else edges)
    if properties:
        texts = (unquote(each[len("property") :].rstrip("; \n")) for each in properties)
        draft.annotations[name] = from_properties(name, texts)
    return name, edges


def split_names(text: str, count: int | None = None) -> list[str]:
    """The names in a list, read in whichever way gives `count` of them, or else the plainest."""
    for names in _readings(text):
        if count is None or count == len(names):
            return names
    return next(_readings(text))


def unquote(text: str) -> str:
    text = text.strip()
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] == '"' else text


def _readings(text: str) -> Iterator[list[str]]:
    """Writers separate names by commas or by spaces, and some leave either inside a name."""
    if '"' not in text and "," in text:
        yield list(filter(None, map(str.strip, text.split(","))))
        yield list(map(str.strip, _BETWEEN_COMMAS.findall(text)))
        yield _INTERVAL_OR_WORD.findall(text)
        return
    yield [unquote(word) for word in _WORD.findall(text)]
    if '"' not in text:
        yield [text.strip()]


def _states(name: str, statement: Statement) -> list[str]:
    line, parts = statement.line, _TYPE.match(statement.parts[0])
    kind, count, listed = parts.groups() if parts else ("", None, None)
    if kind.lower() == "continuous":
        raise unsupported(line, name, "a continuous variable")
    if kind.lower() != "discrete" or listed is None:
        raise fault(line, name, "its type must be `discrete`, with a list of states in braces")
    states = split_names(listed, int(count) if count else None)
    if count and len(states) != int(count):
        raise fault(line, name, f"it declares {int(count)} states, but lists {len(states)}")
    return states
