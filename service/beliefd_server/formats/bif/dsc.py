"""The dsc format of Microsoft's belief network tools, which bnlearn writes too."""

from beliefd_server.formats.bif.declarations import IN_BRACES, STRING, TERMINALS, declare
from beliefd_server.formats.bif.labelled_rows import ProbabilityBlocks
from beliefd_server.formats.common.draft import Draft
from beliefd_server.formats.common.grammar import C_COMMENT, Grammar, blocks, tokens
from beliefd_server.network import Network

_RULES = rf"""
    start: (_TITLE BODY?)? (node | probability | "properties"i BODY | ";")*
    node: "node"i NAME "{{" (TYPE | _ATTRIBUTE | ";")* "}}"
    probability: "probability"i HEADER BODY

    _TITLE: /(?:belief\s++)?network\b[ \t]*+(?:{STRING}|[^\s{{]*+)/i
    _ATTRIBUTE: /(?!type\b)\w(?:{STRING}|{IN_BRACES}|[^;{{}}"]++)*+;/i
    {TERMINALS}
"""
_GRAMMAR = Grammar("dsc", _RULES, string=STRING, comment=C_COMMENT)


def read(data: bytes) -> Network:
    file = _GRAMMAR.parse(data)
    draft = Draft()
    for node in blocks(file, "node"):
        name, *statements = tokens(node)
        declare(draft, name, statements)
    ProbabilityBlocks(draft, by_position=True).read(blocks(file, "probability"))
    return draft.network()
