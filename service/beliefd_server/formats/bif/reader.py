"""The Bayesian Interchange Format, as bnlearn, JavaBayes, pgmpy and aGrUM write it."""

from beliefd_server.formats.bif.declarations import (
    EXTRAS_PROPERTY,
    PROPERTY,
    STRING,
    TERMINALS,
    declare,
    unquote,
)
from beliefd_server.formats.bif.labelled_rows import ProbabilityBlocks
from beliefd_server.formats.common.draft import Draft
from beliefd_server.formats.common.grammar import C_COMMENT, Grammar, blocks, tokens
from beliefd_server.formats.common.identifiers import restored
from beliefd_server.network import Network

_RULES = rf"""
    start: (network | _definition)*
    network: "network"i NAME? "{{" _definition* "}}"
    _definition: variable | probability | PROPERTY | ";"
    variable: "variable"i NAME "{{" (TYPE | PROPERTY | ";")* "}}"
    probability: "probability"i HEADER BODY

    PROPERTY: /{PROPERTY}/
    {TERMINALS}
"""
_GRAMMAR = Grammar("BIF", _RULES, string=STRING, comment=C_COMMENT)


def read(data: bytes) -> Network:
    file = _GRAMMAR.parse(data)
    scopes = [*blocks(file, "network"), file]
    draft, extras = Draft(), {}
    for scope in scopes:
        for variable in blocks(scope, "variable"):
            name, *statements = tokens(variable)
            declare(draft, name, statements)
            for statement in statements:
                if statement.startswith(EXTRAS_PROPERTY):
                    extras[unquote(name)] = statement.removeprefix(EXTRAS_PROPERTY).rstrip(";")
    probabilities = (block for scope in scopes for block in blocks(scope, "probability"))
    ProbabilityBlocks(draft, by_position=False).read(probabilities)
    return restored(draft.network(), extras)
