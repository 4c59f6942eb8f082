"""XMLBIF, as Weka, SamIam, AIspace, JavaBayes, pgmpy and aGrUM write it."""

import re

from beliefd.errors import InvalidModelError
from beliefd_server.formats.common.annotations import from_properties
from beliefd_server.formats.common.draft import Draft, unsupported
from beliefd_server.formats.common.xml_tree import Element, parse_xml
from beliefd_server.formats.xdsl import reader as xdsl
from beliefd_server.network import Network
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
    for variable in network.all("variable"):
        _declare(draft, variable)
    for definition in network.all("definition", "probability"):
        _define(draft, definition)
    return draft.network()


def _declare(draft: Draft, variable: Element) -> None:
    name = variable.one("name").text.strip()
    for kind in (variable.attributes.get("type", ""), variable.text_of("type")):
        if (kind := kind.strip().lower()) not in _CHANCE:
            raise unsupported(variable.line, name, f"a {quote(kind)[1:-1]} node")
    padded = [outcome.text for outcome in variable.all("outcome", "value")]
    states = [state.strip() for state in padded]
    draft.declare(variable.line, name, states if len(set(states)) == len(states) else padded)
    if properties := variable.all("property"):
        draft.annotations[name] = from_properties(name, (each.text for each in properties))


def _define(draft: Draft, definition: Element) -> None:
    parents = [given.text.strip() for given in definition.all("given") if given.text.strip()]
    family = draft.family(definition.line, definition.one("for").text.strip(), parents)
    table = definition.optional("table")
    if table is None or definition.all("entry", "default"):
        raise family.fault("its probabilities must be in one <TABLE>")
    text = table.text.replace(",", " ")
    if definition.tag == "probability":  # the 1998 form, which lays tables out as BIF does
        draft.define(family, family.table_by_columns(text))
    else:
        draft.define_table(family, text, table.line)
