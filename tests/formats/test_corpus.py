"""Files as people saved them, from the folder that BELIEFD_CORPUS names."""

import json
import os
import re
from pathlib import Path

import numpy as np
import pytest

from beliefd.errors import InvalidModelError

CORPUS = os.environ.get("BELIEFD_CORPUS")
FILES = Path(CORPUS or "") / "files"
EXPECTED = json.loads((FILES / "expected.json").read_text()) if CORPUS else {}
CAUSES = {"continuous": "continuous"}

pytestmark = pytest.mark.skipif(not CORPUS, reason="BELIEFD_CORPUS is not set")


def netica_beliefs(path):
    """The marginals that Netica saved with the network, if it did."""
    nodes = path.read_text("latin-1").split("\nnode ")[1:]
    found = ((node.split()[0], re.search(r"\bbelief = \((.*?)\)", node, re.S)) for node in nodes)
    return {name: [float(p) for p in belief[1].split(",")] for name, belief in found if belief}


@pytest.mark.parametrize("name", EXPECTED or [""])
def test_the_verdict_holds(name, local):
    expected = EXPECTED[name]
    if expected["verdict"] == "refuse":
        with pytest.raises(
            InvalidModelError, match=CAUSES.get(expected["kind"], "line .*variable")
        ):
            local.register("model", FILES / name)
        return
    try:
        model = local.register("model", FILES / name)
    except InvalidModelError:
        assert expected["verdict"] == "either"
        assert expected["kind"] != "influence-diagram" or b"<maux" in (FILES / name).read_bytes()
        return
    if expected["kind"] == "influence-diagram":  # its values are checked in tests/diagrams
        assert model.solve().order
        return
    if expected["kind"] == "dynamic":
        assert '"transition"' in model.export("json").decode()
        return
    posterior = model.posterior()
    priors = expected.get("priors") or netica_beliefs(FILES / name)
    assert set(model.variables) == set(expected.get("priors", model.variables))
    for variable, prior in priors.items():
        np.testing.assert_allclose(list(posterior[variable].values()), prior, atol=1e-4)
