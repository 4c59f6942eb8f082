from dataclasses import replace

import numpy as np
import pytest

from beliefd.errors import InvalidModelError
from beliefd_server.formats import json_format
from beliefd_server.network import Network, Provenance, Table, Variable

CAUSE = Variable("A", ("no", "yes"), (), Table(np.full(2, 0.5)))
EFFECT = Variable("B", ("no", "yes"), ("A",), Table(np.full((2, 2), 0.5)))
KINDS = [
    Provenance(),
    Provenance(("-999",)),
    Provenance(undirected=("A",)),
    Provenance(hidden=True),
]


def learned(provenance):
    return Network([CAUSE, replace(EFFECT, provenance=provenance)])


def test_each_part_changes_the_digest():
    assert len({learned(kind).digest for kind in KINDS}) == len(KINDS)


@pytest.mark.parametrize("provenance", KINDS)
def test_it_survives_json(provenance):
    again = json_format.read(json_format.write(learned(provenance)).encode())
    assert again.variables[1].provenance == provenance


@pytest.mark.parametrize(
    ("provenance", "message"),
    [
        (Provenance(blanks=("no",)), "'no' is both a state and a blank value"),
        (Provenance(undirected=("B",)), "'B' is undirected, but is not a parent"),
    ],
)
def test_it_must_fit_the_variable(provenance, message):
    with pytest.raises(InvalidModelError, match=message):
        learned(provenance)
