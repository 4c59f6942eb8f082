"""The dsc format of Microsoft's belief network tools, which bnlearn writes too."""

from beliefd_server.formats.bif.declarations import (
    IN_BRACES,
    NAME,
    PROBABILITY,
    STRING,
    TYPE,
    declare,
)
from beliefd_server.formats.bif.labelled_rows import ProbabilityBlocks
from beliefd_server.formats.common.draft import Draft
from beliefd_server.formats.common.grammar import C_COMMENT, EMPTY, FILE, Grammar, Rule
from beliefd_server.network import Network

_TITLE = rf"(?i:(?:belief\s++)?network)\b[ \t]*+(?:{STRING}|[^\s{{]*+)"
_ATTRIBUTE = rf'(?!(?i:type)\b)\w(?:{STRING}|{IN_BRACES}|[^;{{}}"]++)*+;'
_BLOCKS = {
    FILE: [
        Rule("node", ["(?i:node)", NAME, r"\{"]),
        PROBABILITY,
        Rule("", [_TITLE, f"(?:{IN_BRACES})?+"]),
        Rule("", ["(?i:properties)", IN_BRACES]),
        EMPTY,
    ],
    "node": [TYPE, Rule("", [_ATTRIBUTE]), EMPTY],
}
_GRAMMAR = Grammar("dsc", _BLOCKS, string=STRING, comment=C_COMMENT)


def read(data: bytes) -> Network:
    file = _GRAMMAR.parse(data)
    draft = Draft()
    for node in file.all("node"):
        declare(draft, node)
    ProbabilityBlocks(draft, by_position=True).read(file.all("probability"))
    return draft.network()
