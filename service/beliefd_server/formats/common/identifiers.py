"""Exporting to a format whose tools refuse some names, or that has no place for provenance.

Such a name becomes an identifier. Each variable's *extras* hold what is needed to undo that, and
its provenance and levels, as one word in a property that other tools pass over.
"""

import json
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import Any, NamedTuple
from urllib.parse import quote as escape
from urllib.parse import unquote

from beliefd.encoding.flags import pack_flags, unpack_flags
from beliefd.errors import InvalidModelError
from beliefd_server.network import Network, Provenance, Variable
from beliefd_server.network.quoting import quote

EXTRAS = "beliefd_extras"

_SYMBOLS = {"<=": "le", ">=": "ge", "<": "lt", ">": "gt", "+": "plus", "-": "minus"}
_SYMBOL = re.compile(r"[<>]=?|\+|(?<!\w)-")
_LONGEST = 200
_BEFORE = "previous "  # no identifier has a space

Renaming = Mapping[str, str]


class Spelling(NamedTuple):
    """Patterns for the names that a format's tools take. Identifiers are made to match them."""

    variables: str
    states: str
    keywords: str = "(?!)"
    """A pattern for what those tools trip over, even inside a name."""


def with_identifiers(network: Network, spelling: Spelling) -> tuple[Network, dict[str, str]]:
    """The network as it is to be written, and the extras of the variables that need any."""
    names = _identifiers(list(network.index), spelling.variables, spelling.keywords, "v")
    variables, extras = [], {}
    for old in network.variables:
        states = _identifiers(old.states, spelling.states, spelling.keywords, "s")
        new = _renamed(old, names, states) if names or states else old
        is_titled = new.name != old.name and not old.annotations.title
        if is_titled:
            new = replace(new, annotations=replace(new.annotations, title=old.name))
        fields = {
            "name": new.name != old.name and old.name,
            "titled": is_titled,
            "states": {identifier: state for state, identifier in states.items()},
            "levels": old.levels and dict(zip(new.states, old.levels, strict=True)),
            **new.provenance._asdict(),
            "unseen": new.provenance.unseen.hex(),
            "parents": new.provenance.unseen and new.parents,
            "unseen_transition": new.provenance.unseen_transition.hex(),
            "transition_axes": new.provenance.unseen_transition and _transition_axes(new),
        }
        if needed := {key: value for key, value in fields.items() if value}:
            extras[new.name] = escape(json.dumps(needed, separators=(",", ":")), safe="")
        variables.append(new)
    if variables == list(network.variables):
        return network, extras
    return Network(replace(each, provenance=Provenance()) for each in variables), extras


def restored(network: Network, extras: Mapping[str, str]) -> Network:
    """Undoes `with_identifiers`, as far as another tool has kept the identifiers since."""
    fields = {name: _read_extras(name, text) for name, text in extras.items() if text}
    if not fields:
        return network
    names = {name: own["name"] for name, own in fields.items() if "name" in own}
    variables = []
    for variable in network.variables:
        own = fields.get(variable.name, {})
        undirected = tuple(each for each in own.get("undirected", ()) if each in variable.parents)
        blanks, hidden = tuple(own.get("blanks", ())), own.get("hidden", False)
        unseen = _unseen(network, variable.parents, own.get("parents", []), own.get("unseen", ""))
        later = own.get("transition_axes", []), own.get("unseen_transition", "")
        unseen_later = _unseen(network, _transition_axes(variable), *later)
        provenance = Provenance(blanks, undirected, hidden, unseen, unseen_later, "rewired" in own)
        variable = replace(variable, provenance=provenance)
        if (levels := own.get("levels")) and levels.keys() == set(variable.states):
            variable = replace(variable, levels=tuple(map(levels.get, variable.states)))
        if own.get("titled") and variable.annotations.title == own.get("name", "").strip():
            variable = replace(variable, annotations=replace(variable.annotations, title=""))
        variables.append(_renamed(variable, names, own.get("states", {})))
    return Network(variables, notes=network.notes)


def _transition_axes(variable: Variable) -> list[str]:
    previous = variable.transition.previous if variable.transition else ()
    return [*(_BEFORE + name for name in previous), *variable.parents]


def _unseen(network: Network, axes: Sequence[str], written: Sequence[str], digits: str) -> bytes:
    """Another tool may have listed the parents in another order since."""
    if sorted(written) != sorted(axes) or not digits:
        return b""
    parents = (network.variables[network.index[name.removeprefix(_BEFORE)]] for name in written)
    flags = unpack_flags(bytes.fromhex(digits), [len(parent.states) for parent in parents])
    return pack_flags(flags.transpose([written.index(name) for name in axes]))


def _identifiers(names: Sequence[str], valid: str, keywords: str, prefix: str) -> Renaming:
    """For each name that needs one, an identifier unlike all the others."""
    is_valid, keyword = re.compile(valid).fullmatch, re.compile(keywords)
    taken = set(names)
    made: dict[str, str] = {}
    for name in names:
        if is_valid(name) and not keyword.search(name):
            continue
        spelt = _SYMBOL.sub(lambda symbol: f" {_SYMBOLS[symbol[0]]} ", name)
        plain = unicodedata.normalize("NFKD", spelt).encode("ascii", "ignore").decode()
        stem = "_".join(re.findall("[A-Za-z0-9]+", plain))[:_LONGEST]
        stem = keyword.sub(lambda word: word[0].capitalize(), stem)
        stem = stem if stem[:1].isalpha() else f"{prefix}_{stem or len(made) + 1}"
        numbered = (f"{stem}_{number}" for number in count(len(made) + 1))
        made[name] = next(each for each in numbered if each not in taken) if stem in taken else stem
        taken.add(made[name])
    return made


def _renamed(variable: Variable, names: Renaming, states: Renaming) -> Variable:
    def each(words: Sequence[str], renaming: Renaming) -> tuple[str, ...]:
        return tuple(renaming.get(word, word) for word in words)

    transition, provenance = variable.transition, variable.provenance
    return replace(
        variable,
        name=names.get(variable.name, variable.name),
        states=each(variable.states, states),
        parents=each(variable.parents, names),
        transition=transition and replace(transition, previous=each(transition.previous, names)),
        provenance=provenance._replace(undirected=each(provenance.undirected, names)),
        annotations=replace(variable.annotations, faults=each(variable.annotations.faults, states)),
    )


def _read_extras(name: str, text: str) -> dict[str, Any]:
    try:
        fields = json.loads(unquote(text.strip().strip('"')))
    except (ValueError, RecursionError):
        fields = None
    if not (isinstance(fields, dict) and all(_is_sound(*field) for field in fields.items())):
        raise InvalidModelError(
            f"variable {quote(name)}: its {EXTRAS} is damaged; export the model again, or delete it"
        )
    return fields


def _is_sound(key: str, value: object) -> bool:
    match key, value:
        case ("name", str()) | ("titled" | "hidden" | "rewired", True):
            return True
        case "unseen" | "unseen_transition", str(digits):
            return re.fullmatch("(?:[0-9a-f]{2})*", digits) is not None
        case "blanks" | "undirected" | "parents" | "transition_axes", list(items):
            return all(isinstance(item, str) for item in items)
        case "states" | "levels", dict(items):
            kind = str if key == "states" else float
            return all(isinstance(item, kind) for item in items.values())
    return False
