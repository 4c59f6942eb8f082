"""Hugin's NET language, as Hugin, SamIam, UnBBayes, bnlearn and others write it."""

import re
from collections.abc import Container
from itertools import compress

from beliefd.errors import InvalidModelError
from beliefd_server.formats.common.draft import Draft, fault, numbers_of, unsupported
from beliefd_server.formats.common.identifiers import EXTRAS, restored
from beliefd_server.formats.common.sections import STRING, Section, SectionGrammar, unescape
from beliefd_server.formats.hugin.annotations import read_annotations
from beliefd_server.formats.hugin.continuous import read_normals
from beliefd_server.network import Network
from beliefd_server.network.intervals import fill_names, name_intervals, name_number
from beliefd_server.network.quoting import listing, quote

# For intervals that fall, which Hugin's own cannot, or that have no end, which pyAgrum cannot read.
EDGES_ATTRIBUTE = "beliefd_edges"

_GRAMMAR = SectionGrammar("Hugin net", comment=r"%[^\n]*+")
_NODE = re.compile(
    r"((?:discrete\s++|continuous\s++|temporal\s++)*+(?:node|decision|utility|function))\s++(.++)",
    re.IGNORECASE | re.DOTALL,
)
_POTENTIAL = re.compile(r"potential\s*+\(([^|]*)(?:\|(.*))?\)", re.IGNORECASE | re.DOTALL)
_ITEM = re.compile(rf'{STRING}|(?:[^\s,"(]++|\([^()"]*+\)|\()++')  # a name may be Near(a,z)
_UNSUPPORTED = {
    "function": "a function node",
    "temporal": "a temporal clone",
}


def read(data: bytes) -> Network:
    sections = _definitions(_GRAMMAR.read(data))
    draft, nodes = Draft(), {}
    decisions: dict[str, int] = {}
    for section in sections:
        if node := _NODE.fullmatch(section.head):
            _declare(draft, section, node[1].lower().split(), name := unescape(node[2]))
            nodes[name] = section
            if node[1].lower().endswith("decision"):
                decisions[name] = section.line
        elif section.keyword not in ("net", "potential"):
            raise InvalidModelError(
                f"line {section.line}: not valid Hugin net: did not expect {quote(section.head)}"
            )
    draft.annotations = read_annotations(nodes)
    potentials = [section for section in sections if section.keyword == "potential"]
    names = [_define(draft, potential, decisions) for potential in potentials]
    for name in decisions.keys() - names:
        draft.define_decision(decisions[name], name)
    notes = []
    if generated := list(compress(names, map(_has_expressions, potentials))):
        notes.append(f"Took the saved tables of {listing(generated)}, and not their expressions.")
    extras = {name: node.texts(EXTRAS).get(EXTRAS, "") for name, node in nodes.items()}
    return restored(draft.network(rows_are_weights=True, notes=notes), extras)


def _definitions(file: Section) -> list[Section]:
    """Hugin may save a plain network as one class. Only instances make it object-oriented."""
    outer = file.sections()
    if any(section.keyword == "net" and section.sections() for section in outer):
        raise InvalidModelError("the file has GeNIe's old dsl format; in GeNIe, save it as xdsl")
    classes = [section for section in outer if section.keyword == "class"]
    inner = [section for each in classes for section in each.sections()]
    for section in (*classes[1:], *(each for each in inner if each.keyword == "instance")):
        raise InvalidModelError(
            f"line {section.line}: {quote(section.head)} makes this an object-oriented network; "
            "in Hugin, save it as a flat one"
        )
    return [section for section in (*outer, *inner) if section.keyword != "class"]


def _declare(draft: Draft, node: Section, kinds: list[str], name: str) -> None:
    for kind in reversed(kinds):
        if kind in _UNSUPPORTED:
            raise unsupported(node.line, name, _UNSUPPORTED[kind])
    if "continuous" in kinds and kinds[-1] == "node":
        draft.declare_continuous(node.line, name)
        return
    if "utility" in kinds:
        draft.declare(node.line, name, None)
        return
    fields = node.attributes("states", "subtype", "state_values", EDGES_ATTRIBUTE)
    texts = {field: value.text.strip().strip('"') for field, value in fields.items()}
    labels = _items(texts.get("states", "").removeprefix("(").removesuffix(")"))
    values, edges = [], None
    if "state_values" in fields:
        values = numbers_of(node.line, name, fields["state_values"].flat(), "state values")
    match texts.get("subtype", "label").lower():
        case "interval":
            if not values:
                raise fault(node.line, name, "it is an interval node with no `state_values`")
            states, edges = fill_names(labels, name_intervals(values)), values
        case "number":
            states = fill_names(labels, [name_number(value) for value in values])
        case "boolean":
            states = fill_names(labels, ["false", "true"])
        case _:
            states = [label or str(position) for position, label in enumerate(labels)]
    if EDGES_ATTRIBUTE in texts:
        edges = numbers_of(node.line, name, texts[EDGES_ATTRIBUTE], "edges")
    draft.declare(node.line, name, states, edges)
    draft.give_levels(name, values)


def _define(draft: Draft, potential: Section, decisions: Container[str]) -> str:
    """Returns the name of the potential's node."""
    header = _POTENTIAL.fullmatch(potential.head)
    children = _items(header[1]) if header else []
    if not header or len(children) != 1:
        raise InvalidModelError(
            f"line {potential.line}: {quote(potential.head)} must read `potential (node | parents)`"
        )
    name, parents = children[0], _items(header[2] or "")
    if name in decisions:  # its `data`, if any, is only a policy to start from
        draft.define_decision(potential.line, name, parents)
        return name
    family = draft.family(potential.line, name, parents)
    data = potential.attributes("data").get("data")
    # Until Hugin fills in a table, it holds nothing but ones, or zeros for a utility.
    unfilled = {"1", "1.0"} if draft.states[name] else {"0", "0.0"}
    if _has_expressions(potential) and (not data or set(data.flat().split()) <= unfilled):
        raise family.fault("it has expressions in `model_data`, but no table made from them")
    if not data:
        raise family.fault("its potential has no `data`")
    if name in draft.continuous:
        draft.define(family, read_normals(family.on_line(data.line), data.text))
    elif draft.states[name]:
        draft.define_table(family, data.flat(), data.line)
    else:
        draft.define(family, family.on_line(data.line).utility(data.flat()))
    return name


def _has_expressions(potential: Section) -> bool:
    model = potential.attributes("model_data").get("model_data")
    return bool(model and model.flat().strip())


def _items(text: str) -> list[str]:
    return list(map(unescape, _ITEM.findall(text)))
