"""The Bayesian Interchange Format, as bnlearn, JavaBayes, pgmpy and aGrUM write it."""

from beliefd_server.formats.bif.declarations import (
    EXTRAS_PROPERTY,
    NAME,
    PROBABILITY,
    PROPERTY,
    STRING,
    TYPE,
    declare,
)
from beliefd_server.formats.bif.labelled_rows import ProbabilityBlocks
from beliefd_server.formats.bif.padding import unpadded
from beliefd_server.formats.common.draft import Draft
from beliefd_server.formats.common.grammar import C_COMMENT, EMPTY, FILE, Grammar, Rule
from beliefd_server.formats.common.identifiers import restored
from beliefd_server.network import Network

_PROPERTY = Rule("property", [PROPERTY])
_DEFINITIONS = [Rule("variable", ["(?i:variable)", NAME, r"\{"]), PROBABILITY, _PROPERTY, EMPTY]
_BLOCKS = {
    FILE: [*_DEFINITIONS, Rule("network", ["(?i:network)", f"(?:{NAME})?+", r"\{"])],
    "network": _DEFINITIONS,
    "variable": [TYPE, _PROPERTY, EMPTY],
}
_GRAMMAR = Grammar("BIF", _BLOCKS, string=STRING, comment=C_COMMENT)


def read(data: bytes) -> Network:
    file = _GRAMMAR.parse(data)
    scopes = [*file.all("network"), file]
    draft, extras, edges = Draft(), {}, {}
    for scope in scopes:
        for variable in scope.all("variable"):
            name, own_edges = declare(draft, variable)
            edges[name] = own_edges
            for statement in variable.children:
                if (text := statement.parts[0]).startswith(EXTRAS_PROPERTY):
                    extras[name] = text.removeprefix(EXTRAS_PROPERTY).rstrip(";")
    probabilities = (block for scope in scopes for block in scope.all("probability"))
    ProbabilityBlocks(draft, by_position=False).read(probabilities)
    return restored(unpadded(draft.network(), edges), extras)
