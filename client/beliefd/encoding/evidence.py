"""Evidence, as callers write it, to the Finding messages of a request."""

from collections.abc import Collection, Mapping, Set
from numbers import Integral, Real
from typing import Any

from beliefd.errors import InvalidQueryError
from beliefd.v1 import evidence_pb2

Evidence = Mapping[str, Any]
"""By variable: a state's name, a number, a set of names, a dict of likelihoods, or None."""

_LARGEST_EXACT = 2**53
_BLANK_TYPES = {"NoneType", "NAType", "NaTType", "MaskedConstant"}
_TIME_TYPES = {"Timedelta", "timedelta64", "datetime64"}


def add_findings(findings: Any, evidence: Evidence | None) -> None:
    """Fills a request's repeated Finding field."""
    if evidence is None:
        return
    if not hasattr(evidence, "items") or getattr(evidence, "ndim", 1) > 1:
        raise InvalidQueryError(
            f"evidence maps variables to states, as in {{'BP': 'LOW'}}; "
            f"got a {type(evidence).__name__}. For a table of cases, call posterior_batch or "
            "mpe_batch"
        )
    add = findings.add
    for name, value in evidence.items():
        finding = add()
        finding.variable = str(name)
        if type(value) is str:
            finding.state = value
        elif type(value) is float and value == value:
            finding.number = value
        else:
            set_value(finding, value)


def is_all_text(evidence: Evidence | None) -> bool:
    """Whether it is a dict of states' names, and so needs no reading."""
    if type(evidence) is not dict:
        return evidence is None
    try:  # by far the quickest test of every type
        "".join(evidence), "".join(evidence.values())
    except TypeError:
        return False
    return True


def set_value(finding: evidence_pb2.Finding, value: Any) -> None:
    if hasattr(value, "items"):
        _set_likelihoods(finding, value)
    elif is_uncertain(value):
        _set_one_of(finding, value)
    elif isinstance(plain := scalar(value), str):
        finding.state = plain
    elif plain is not None:
        finding.number = plain


def is_uncertain(value: object) -> bool:
    """Whether this is a set of states or their likelihoods, rather than one value."""
    return isinstance(value, Mapping | Set | list | tuple) or getattr(value, "ndim", 0) > 0


def scalar(value: Any) -> str | float | None:
    """One value as it is sent: text, a number, or None for a blank."""
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if type(value).__name__ in _BLANK_TYPES:
        return None
    if type(value).__name__ in _TIME_TYPES:
        return _time_text(value)
    if isinstance(value, bool) or not isinstance(value, Real):
        return str(value)
    if isinstance(value, Integral):
        return float(value) if abs(int(value)) <= _LARGEST_EXACT else str(value)
    # A single-precision 0.1 means 0.1, not the double next to it.
    number = float(str(value)) if getattr(value, "itemsize", 8) < 8 else float(value)
    return number if number == number else None


def state_name(value: object) -> str:
    """1 and 1.0 are both "1"."""
    plain = scalar(value)
    return str(int(plain) if isinstance(plain, float) and plain.is_integer() else plain)


def _time_text(value: Any) -> str | None:
    """As Python's own types spell it, whichever library holds it; nanoseconds as numpy does."""
    exact = value.to_numpy() if hasattr(value, "to_numpy") else value
    plain = exact.item()
    if isinstance(plain, int) and (rounded := exact.astype(f"{exact.dtype.char}8[us]")) == exact:
        plain = rounded.item()
    return None if plain is None else str(exact if isinstance(plain, int) else plain)


def _set_one_of(finding: evidence_pb2.Finding, states: Collection[Any]) -> None:
    # Other libraries take [0, 1] as likelihoods, and name binary states "0" and "1".
    if len(states) > 1 and not isinstance(states, Set) and all(map(_may_be_likelihood, states)):
        raise InvalidQueryError(
            f"the list of numbers for {finding.variable!r} may be likelihoods or states; "
            "write likelihoods as a dict by state, or the states as text or in a set"
        )
    finding.one_of.SetInParent()
    finding.one_of.states.extend(sorted(_member_name(finding, state) for state in states))


def _may_be_likelihood(value: object) -> bool:
    return isinstance(number := scalar(value), float) and 0 <= number <= 1


def _member_name(finding: evidence_pb2.Finding, state: object) -> str:
    """Refuses a blank, which would be sent as "None" and might match a state of that name."""
    if scalar(state) is None:
        raise InvalidQueryError(
            f"the states given for {finding.variable!r} include {state!r}, which names no state; "
            "leave it out, or write the state's name as text"
        )
    return state_name(state)


def _set_likelihoods(finding: evidence_pb2.Finding, likelihoods: Mapping[Any, Any]) -> None:
    finding.likelihoods.SetInParent()
    for state, likelihood in likelihoods.items():
        name = _member_name(finding, state)
        if name in finding.likelihoods.states:
            raise InvalidQueryError(f"{finding.variable!r} has two likelihoods for {name!r}")
        try:
            finding.likelihoods.states[name] = float(likelihood)
        except (TypeError, ValueError, OverflowError):
            raise InvalidQueryError(
                f"the likelihood of {finding.variable!r} = {name!r} is not a number: {likelihood!r}"
            ) from None
