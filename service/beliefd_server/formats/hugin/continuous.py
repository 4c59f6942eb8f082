"""The potentials of Hugin's continuous nodes: `normal ( mean, variance )` for each case."""

import re

from beliefd_server.formats.common.draft import Family
from beliefd_server.formats.common.equations import Equations, write_means
from beliefd_server.network import Gaussian, Network

_UNFILLED = re.compile(r"(?:[\s()]|normal\s*+\(\s*+0\s*+,\s*+0\s*+\))*+", re.IGNORECASE)


def read_normals(family: Family, text: str) -> Gaussian:
    equations = Equations(family, text, takes_variance=True)
    gaussian = equations.gaussian(list(equations.listed()))
    if _UNFILLED.fullmatch(text):
        raise family.fault(
            "it is `normal ( 0, 0 )` throughout, which is what Hugin saves for a table that was "
            "never filled in; for a constant zero, write 0.0"
        )
    return gaussian


def write_normals(network: Network, index: int, gaussian: Gaussian) -> list[str]:
    pairs = zip(write_means(network, index, gaussian), gaussian.variance.flat, strict=True)
    return [f"normal ( {mean}, {float(variance)!r} )" for mean, variance in pairs]
