"""Checking a call's plain arguments: names, numbers and choices."""

from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from secrets import token_hex
from typing import Any

from beliefd.errors import InvalidQueryError

Names = str | Iterable[str]


def names(given: Names | None) -> list[str]:
    """Variables' names, from one or many."""
    if given is None:
        return []
    if isinstance(given, str):
        return [given]
    if isinstance(given, list):
        return [*map(str, given)]
    if isinstance(given, dict):
        raise InvalidQueryError(
            "expected names of variables, as in ['BP'], but got a dict; "
            "where a query takes evidence, that comes after them, or as evidence="
        )
    return list(map(str, given)) if isinstance(given, Iterable) else [str(given)]


def one_name(target: Names) -> str:
    if len(given := names(target)) != 1:
        raise InvalidQueryError(f"name one target; got {len(given)}")
    return given[0]


def key_column(by: object) -> str | None:
    if isinstance(by, Iterable) and not isinstance(by, str):
        if len(given := names(by)) != 1:
            raise InvalidQueryError("by names one column; join several keys into one column first")
        return given[0]
    return None if by is None else str(by)


def whole_number(name: str, value: Any, least: int, bits: int = 32) -> int:
    """An argument for an unsigned field. A whole float, such as 1e5, is accepted."""
    is_whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    if not is_whole or not least <= int(value) < 2**bits:
        raise InvalidQueryError(
            f"{name} must be a whole number from {least} and below 2**{bits}; got {value!r}"
        )
    return int(value)


def choice(what: str, given: str, options: Mapping[str, Any]) -> Any:
    if str(given).lower() not in options:
        raise InvalidQueryError(f"{what} is {' or '.join(map(repr, options))}; got {given!r}")
    return options[given.lower()]


def refuse_unused(reason: str, **arguments: object) -> None:
    """Raises for the first of these arguments that was given, since it would have no effect."""
    for name, value in arguments.items():
        if value is not None:
            raise InvalidQueryError(f"{name} has no effect with {reason}")


def optional_count(what: str, value: int | None) -> int | None:
    return None if value is None else whole_number(what, value, 0)


def number(what: str, value: Any) -> float | None:
    if value is not None and not isinstance(value, Real):
        raise InvalidQueryError(f"expected a number for {what}; got {value!r}")
    return None if value is None else float(value)


def new_request_id() -> str:
    """An idempotency key: every attempt at a write sends the same, so it takes effect once."""
    return token_hex(16)
