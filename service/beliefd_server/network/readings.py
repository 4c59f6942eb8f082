"""A finding on a continuous variable."""

import math
from collections.abc import Mapping, Set
from typing import Any

from beliefd.errors import InvalidQueryError
from beliefd_server import limits
from beliefd_server.network.blanks import as_number
from beliefd_server.network.names import means_blank
from beliefd_server.network.quoting import quote
from beliefd_server.network.variable import Variable


class NotANumberError(InvalidQueryError):
    pass


def read_reading(variable: Variable, value: Any) -> float:
    """A number, or text that spells one. NaN is a blank."""
    name = quote(variable.name)
    if isinstance(value, Mapping | Set | list | tuple):
        raise InvalidQueryError(
            f"{name} is continuous, so it takes one number; for an uncertain measurement, "
            "give it a Gaussian child with the measurement's variance, and observe that"
        )
    if value is None or means_blank(variable, value):
        return math.nan
    number = as_number(value)
    if math.isnan(number) and str(value).strip().lower() != "nan":
        raise NotANumberError(f"{name} is continuous, and {quote(value)} is not a number")
    if abs(number) > limits.MAX_READING:
        raise InvalidQueryError(
            f"the value of {name} is {number:g}; it must be finite, and within "
            f"±{limits.MAX_READING:g}"
        )
    return number
