"""XMLBIF, as Weka, SamIam, AIspace, JavaBayes, pgmpy and aGrUM write it."""

import re
from collections.abc import Mapping

from beliefd.errors import InvalidModelError
from beliefd_server.formats.common.annotations import from_properties
from beliefd_server.formats.common.draft import Draft, unsupported
from beliefd_server.formats.common.xml_tree import Element, parse_xml
from beliefd_server.formats.xdsl import reader as xdsl
from beliefd_server.network import Network, Table
from beliefd_server.network.normalisation import sum_to_one
from beliefd_server.network.quoting import quote

# Two writers made XML that is not well-formed: JavaBayes in 1998, and aGrUM in some comments.
_JAVABAYES_PROLOGUE = re.compile(rb"\A(?:\xef\xbb\xbf)?<\?XML .*?(?=<BIF>)", re.DOTALL)
_AGRUM_COMMENT = re.compile(rb"<!- OUTCOME [^<>]*+>")
_CHANCE = ("", "nature", "chance", "discrete")


def read(data: bytes) -> Network:
    data = _JAVABAYES_PROLOGUE.sub(lambda prologue: b"\n" * prologue[0].count(b"\n"), data)
    root = parse_xml(_AGRUM_COMMENT.sub(b"", data))
    if root.tag == "smile":  # in UTF-16, only the parser can tell
        return xdsl.from_tree(root)
    if root.tag not in ("bif", "network"):
        raise InvalidModelError(
            f"line {root.line}: the root element is {quote(root.tag)}, "
            "so the file is neither XMLBIF nor GeNIe xdsl"
        )
    network = root.one("network") if root.tag == "bif" else root
    draft = Draft()
    declared = {_declare(draft, variable): variable for variable in network.all("variable")}
    kinds = {name: _kind(name, variable) for name, variable in declared.items()}
    is_diagram = any(kinds.values())
    definitions = network.all("definition", "probability")
    defined = {_define(draft, definition, kinds, is_diagram) for definition in definitions}
    for name in declared.keys() - defined:
        if kinds[name] == "decision":
            draft.define_decision(declared[name].line, name)
    return draft.network()


def _kind(name: str, variable: Element) -> str:
    """Either "decision" or "utility", or empty for a chance variable."""
    for kind in (variable.attributes.get("type", ""), variable.text_of("type")):
        if (kind := kind.strip().lower()) in ("decision", "utility"):
            return kind
        if kind not in _CHANCE:
            raise unsupported(variable.line, name, f"a {quote(kind)[1:-1]} node")
    return ""


def _declare(draft: Draft, variable: Element) -> str:
    """Returns the variable's name."""
    name = variable.one("name").text.strip()
    padded = [outcome.text for outcome in variable.all("outcome", "value")]
    states = [state.strip() for state in padded]
    if _kind(name, variable) == "utility":  # its one outcome means nothing
        draft.declare(variable.line, name, None)
    else:
        draft.declare(variable.line, name, states if len(set(states)) == len(states) else padded)
    if properties := variable.all("property"):
        draft.annotations[name] = from_properties(name, (each.text for each in properties))
    return name


def _define(draft: Draft, definition: Element, kinds: Mapping[str, str], is_diagram: bool) -> str:
    """Returns the variable's name."""
    name = definition.one("for").text.strip()
    parents = [given.text.strip() for given in definition.all("given") if given.text.strip()]
    if kinds.get(name) == "decision":
        draft.define_decision(definition.line, name, parents)
        return name
    family = draft.family(definition.line, name, parents)
    table = definition.optional("table")
    if table is None or definition.all("entry", "default"):
        raise family.fault("its numbers must be in one <TABLE>")
    text = table.text.replace(",", " ")
    if kinds[name] == "utility":
        draft.define(family, family.on_line(table.line).utility(text))
    elif definition.tag == "probability":  # the 1998 form, which lays tables out as BIF does
        draft.define(family, family.table_by_columns(text))
    elif is_diagram and (shares := _from_per_cent(family.on_line(table.line).table(text))):
        draft.define(family, shares)
    else:
        draft.define_table(family, text, table.line)
    return name


def _from_per_cent(table: Table) -> Table | None:
    """aGrUM normalises no diagram's tables, so some people fill theirs in with percentages."""
    shares = table.probabilities / 100
    filled = shares[shares.any(axis=-1)]
    return Table(shares) if filled.size and sum_to_one(filled) else None
