"""The order of a table's parents, in the two formats where pyAgrum departs from the standard."""

from beliefd.errors import InvalidModelError, InvalidQueryError
from beliefd_server.network.quoting import quote

STANDARD, REVERSED = "standard", "reversed"


def check_parent_order(order: str) -> None:
    if order not in ("", STANDARD, REVERSED):
        raise InvalidQueryError(f"parent_order is 'standard' or 'reversed', not {quote(order)}")


def ambiguous_order(sign: str) -> InvalidModelError:
    """pyAgrum reverses parents on reading too, so what it merely saved again is standard."""
    return InvalidModelError(
        f"{sign}, so the order of its tables' parents is in doubt. Register it with "
        'parent_order="reversed" (--parent-order) if the model was built or learned in pyAgrum, '
        'or loaded there from BIF; with "standard" if pyAgrum loaded it from this same format, or '
        "never had it. Or save it from pyAgrum as BIF"
    )
