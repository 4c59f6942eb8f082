"""Netica's DNET format, in files that end with .dne or .dnet."""

import re
from collections.abc import Sequence
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beliefd.errors import InvalidModelError, InvalidQueryError
from beliefd_server.data.cells import is_number
from beliefd_server.formats.common.annotations import point, prose
from beliefd_server.formats.common.draft import Draft, Family, fault, numbers_of, unsupported
from beliefd_server.formats.common.grammar import C_COMMENT
from beliefd_server.formats.common.numbers import line_of_word
from beliefd_server.formats.common.sections import STRING, Section, SectionGrammar, Value, unescape
from beliefd_server.network import Deterministic, Network, Table, Variable
from beliefd_server.network.annotations import Annotations
from beliefd_server.network.intervals import fill_names, name_intervals, name_number
from beliefd_server.network.names import find_state
from beliefd_server.network.normalisation import sum_to_one
from beliefd_server.network.quoting import listing, quote

_GRAMMAR = SectionGrammar("Netica dne", comment=C_COMMENT)
_NODE = re.compile(
    r"(define\s++)?(?:node|param)\s++([^\s(]++)\s*+(?:\(([^()]*+)\))?", re.IGNORECASE
)
_ENTRY = re.compile(rf'(?:^|,)((?:{STRING}|[^,"]++)*+)')
_INNERMOST_LIST = re.compile(r"\(([^()]*+)\)")
_FIELDS = (
    *("kind", "discrete", "states", "statetitles", "numstates", "levels"),
    *("parents", "delays", "probs", "functable", "equation", "evidence"),
)
_CONSTANTS = ("CONSTANT", "ASSUME")
_MAX_GROWTH = 2**21
_NOISE = 1e-12  # what subtraction leaves of a last probability that should be 0


class _Node(NamedTuple):
    name: str
    line: int
    fields: dict[str, Value]
    annotations: Annotations

    def word(self, field: str, default: str = "") -> str:
        return self.fields[field].text.strip().upper() if field in self.fields else default

    def entries(self, field: str) -> list[str]:
        """A list's entries. An empty one keeps its place."""
        text = self.fields[field].text.strip() if field in self.fields else ""
        text = text.removeprefix("(").removesuffix(")").strip()
        text = text if field == "statetitles" else text.removesuffix(",")
        entries = _ENTRY.findall(" " + text) if text else []
        return [unescape(entry.strip()) for entry in entries]

    def numbers(self, field: str) -> list[float]:
        text = self.fields[field].flat() if field in self.fields else ""
        return numbers_of(self.line, self.name, text, f"`{field}`")

    def is_cut_into_intervals(self) -> bool:
        """If it does not say, one level more than it has states does."""
        if "discrete" in self.fields:
            return self.word("discrete") == "FALSE"
        return len(self.numbers("levels")) - 1 == len(self.entries("states")) > 0

    def state_count(self) -> int:
        if not re.fullmatch(r"[0-9]{1,5}", count := self.word("numstates", "0")):
            raise self.fault(f"it cannot have {quote(count)} states")
        return int(count)

    def size(self) -> int:
        """About how many characters the node would take if it were written out."""
        return self.state_count() + sum(len(value.text) for value in self.fields.values())

    def fault(self, problem: str) -> InvalidModelError:
        return fault(self.line, self.name, problem)


def read(data: bytes) -> Network:
    nets = [each for each in _GRAMMAR.read(data).sections() if each.keyword == "bnet"]
    if len(nets) != 1:
        raise InvalidModelError(f"a Netica file needs one `bnet`, and this has {len(nets)}")
    nodes = _nodes(nets[0])
    if sum(node.size() for node in nodes) > len(data) + _MAX_GROWTH:
        raise InvalidModelError("the file's classes and `numstates` expand to too large a network")
    constants = {node.name: node for node in nodes if node.word("kind") in _CONSTANTS}
    nodes = [node for node in nodes if node.word("kind") not in _CONSTANTS]
    for node in nodes:
        if (kind := node.word("kind", "NATURE")) == "DISCONNECTED":
            raise node.fault("it is the stub of a disconnected link; in Netica, reconnect the link")
        if kind not in ("NATURE", "DECISION", "UTILITY"):
            raise unsupported(node.line, node.name, f"a {quote(kind.lower())[1:-1]} node")
    draft = Draft()
    for node in nodes:
        draft.declare(node.line, node.name, *_states(node))
        draft.give_levels(node.name, node.numbers("levels"))
        draft.annotations[node.name] = node.annotations
    for node in nodes:
        if links := [parent for parent in node.entries("parents") if parent in constants]:
            raise node.fault(f"its parent {quote(links[0])} is a constant, not a variable")
        _define(draft, node)
    notes = []
    if constants:
        notes.append(f"Left out Netica's constants, which are not variables: {listing(constants)}.")
    if observed := [node.name for node in nodes if "evidence" in node.fields]:
        notes.append(
            f"Left out the findings saved with {listing(observed)}: pass them as evidence."
        )
    return draft.network(notes=notes)


def _nodes(net: Section) -> list[_Node]:
    """A node takes the fields that it lacks from the `define node` classes that it names."""
    nodes: list[_Node] = []
    classes: dict[str, dict[str, Value]] = {}
    for section in net.sections():
        if not (head := _NODE.fullmatch(section.head)):
            if section.keyword == "node" or "parents" in section.attributes("parents"):
                raise InvalidModelError(
                    f"line {section.line}: {quote(section.head)} must read `node Name`"
                )
            continue
        is_class, name, bases = head.groups("")
        fields: dict[str, Value] = {}
        for base in bases.replace(",", " ").split():
            if base not in classes:
                raise fault(section.line, name, f"its class {quote(base)} is not defined")
            fields |= classes[base]
        fields |= section.attributes(*_FIELDS)
        if is_class:
            classes[name] = fields
        else:
            nodes.append(_Node(name, section.line, fields, _annotations(section)))
    return nodes


def _annotations(node: Section) -> Annotations:
    texts = {key: prose(unescape(text)) for key, text in node.texts("title", "comment").items()}
    visuals = (each.texts("center") for each in node.sections() if each.keyword == "visual")
    return Annotations(
        texts.get("title", ""), texts.get("comment", ""), point(next(visuals, {}).get("center", ""))
    )


def _states(node: _Node) -> tuple[list[str] | None, list[float] | None]:
    """The states' names and, for a continuous node cut into intervals, their edges."""
    if node.word("kind") == "UTILITY":
        return None, None
    names, levels = node.entries("states") or node.entries("statetitles"), node.numbers("levels")
    if node.is_cut_into_intervals():
        if not levels:
            raise unsupported(node.line, node.name, "a continuous node without levels")
        return fill_names(names, name_intervals(levels)), levels
    if levels and len(set(levels)) == len(levels):
        return fill_names(names, [name_number(level) for level in levels]), None
    count = node.state_count() or len(names or levels)
    return fill_names(names, [f"state{position}" for position in range(count)]), None


def _define(draft: Draft, node: _Node) -> None:
    if any(node.numbers("delays")):
        raise node.fault("it has a time-delay link; in Netica, expand the network in time first")
    if node.word("kind") == "DECISION":  # its `functable`, if any, is a saved solution
        draft.define_decision(node.line, node.name, node.entries("parents"))
        return
    family = draft.family(node.line, node.name, node.entries("parents"))
    probs = node.fields.get("probs")
    if node.word("kind") == "UTILITY" and (values := node.fields.get("functable") or probs):
        text = values.flat().replace("@imposs", "-inf")
        draft.define(family, family.on_line(values.line).utility(text))
    elif probs and "#" not in probs.text:
        _define_table(draft, family, probs)
    elif outcomes := probs or node.fields.get("functable"):
        words = [unescape(word) for word in outcomes.flat().split()]
        positions = _positions(node, draft.states[node.name], words)
        draft.define(family, family.deterministic(words, positions))
    elif "equation" in node.fields:
        raise node.fault("it has an equation but no table; in Netica, use Equation to Table")


def _define_table(draft: Draft, family: Family, probs: Value) -> None:
    """Netica may leave out the last number of a row."""
    probs = probs._replace(text=probs.text.replace("@imposs", "0"))
    text, height, width = probs.flat(), prod(family.shape[:-1]), family.shape[-1]
    count = len(text.split())
    lists = _INNERMOST_LIST.findall(probs.text) if count < height * width else []
    family = family.on_line(probs.line)
    if len(lists) == height:
        rows = np.array([_row(draft, family, at, each) for at, each in enumerate(lists)])
    elif len(lists) == 1 and count == height * (width - 1):
        numbers = family.numbers(text, count)
        if count and count % width == 0 and sum_to_one(numbers.reshape(-1, width)):
            raise family.fault(f"its table has {count // width:,} full rows, and needs {height:,}")
        rows = _completed(numbers.reshape(height, width - 1))
    else:
        draft.define_table(family, text, probs.line)
        return
    table = Table(rows.reshape(family.shape))
    draft.define(family, table, lambda row: probs.line + line_of_word(text, row * (width - 1)))


def _row(draft: Draft, family: Family, row: int, text: str) -> NDArray[np.float64]:
    text, width = text.replace(",", " "), family.shape[-1]
    if len(text.split()) == width - 1:
        return _completed(family.numbers(text, width - 1))
    return family.numbers(text, width, draft.name_row(family, row))


def _completed(rows: NDArray[np.float64]) -> NDArray[np.float64]:
    with np.errstate(all="ignore"):
        rest = 1 - rows.sum(axis=-1, keepdims=True)
    return np.concatenate([rows, np.where(rest > _NOISE, rest, 0.0)], axis=-1)


def _positions(node: _Node, states: Sequence[str], words: Sequence[str]) -> dict[str, int]:
    """The state that each word of a function table means: by name, as #position, or by value."""
    positions = {f"#{at}": at for at in range(len(states))}
    positions |= {state: at for at, state in enumerate(states)}
    levels = node.numbers("levels")
    numbers = {word: float(word) for word in set(words) if is_number(word)}
    if not node.is_cut_into_intervals():
        by_level = {level: at for at, level in enumerate(levels or range(len(states)))}
        return {word: by_level[n] for word, n in numbers.items() if n in by_level} | positions
    scale = Variable(node.name, tuple(states), (), Deterministic(np.array(0)), tuple(levels))
    try:
        return positions | {word: find_state(scale, number) for word, number in numbers.items()}
    except InvalidQueryError as error:
        raise node.fault(f"in its function table, {error}") from None
