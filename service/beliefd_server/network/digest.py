"""Digests of a network's canonical form.

Stored versions are keyed by `content_digest`, so its form must never change. A feature that a
variable lacks is left out of the form, so that digests survive the addition of new ones.
"""

import json
from collections.abc import Mapping, Sequence
from hashlib import sha256

from beliefd_server.network.provenance import NOT_LEARNED
from beliefd_server.network.variable import Variable


def content_digest(variables: Sequence[Variable]) -> str:
    """SHA-256 of the names and arcs as JSON, then of every array in little-endian order."""
    digest = sha256(_as_json([_outline(variable) for variable in variables]))
    for variable in variables:
        for other in variable.distribution.other_arrays():
            digest.update(other.astype(other.dtype.newbyteorder("<"), copy=False).data)
        for array in variable.probability_arrays():
            digest.update(array.astype("<f8", copy=False).data)
    return digest.hexdigest()


def structure_digest(variables: Sequence[Variable], index: Mapping[str, int]) -> str:
    """SHA-256 of all that an elimination order depends on: no names and no probabilities."""
    structure = [
        (
            len(variable.states),
            variable.distribution.kind,
            [index[parent] for parent in variable.parents],
            variable.transition and [index[parent] for parent in variable.transition.previous],
        )
        for variable in variables
    ]
    return sha256(_as_json(structure)).hexdigest()


def _outline(variable: Variable) -> dict[str, object]:
    outline: dict[str, object] = {
        "name": variable.name,
        "states": variable.states,
        "parents": variable.parents,
        "kind": variable.distribution.kind,
        **variable.distribution.options(),
    }
    if variable.edges:
        outline["edges"] = [edge.hex() for edge in variable.edges]
    if variable.levels:
        outline["levels"] = [level.hex() for level in variable.levels]
    if variable.transition:
        outline["previous"] = variable.transition.previous
    if variable.provenance != NOT_LEARNED:
        outline |= variable.provenance.outline()
    if variable.annotations:
        outline |= variable.annotations.outline()
    return outline


def _as_json(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()
