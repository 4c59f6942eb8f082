"""Findings on continuous variables."""

import math
from typing import Any

from beliefd.errors import InvalidQueryError
from beliefd_server import limits
from beliefd_server.data.columns import is_uncertain
from beliefd_server.network import Variable
from beliefd_server.network.names import means_blank
from beliefd_server.network.quoting import quote


def read_reading(variable: Variable, value: Any) -> float:
    """A number, or text that spells one. NaN is a blank."""
    name = variable.name
    if value is None or means_blank(variable, value):
        return math.nan
    if is_uncertain(value):
        raise InvalidQueryError(
            f"{quote(name)} is continuous, so it takes one number; for an uncertain measurement, "
            "give it a Gaussian child with the measurement's variance, and observe that"
        )
    try:
        number = float(value)
    except (TypeError, ValueError):
        raise InvalidQueryError(
            f"{quote(name)} is continuous, and {quote(value)} is not a number"
        ) from None
    if abs(number) > limits.MAX_READING:
        raise InvalidQueryError(
            f"the value of {quote(name)} is {number:g}; it must be finite, and within "
            f"±{limits.MAX_READING:g}"
        )
    return number
