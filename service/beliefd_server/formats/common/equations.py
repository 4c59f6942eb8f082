"""Linear normal equations as text: `normal ( 2 + 0.5 * X, 1 )` or `0.5*X + Normal(2, 1)`."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from beliefd_server import limits
from beliefd_server.formats.common.draft import Family
from beliefd_server.network import Gaussian, Network
from beliefd_server.network.distributions.gaussian import parameter_shapes
from beliefd_server.network.quoting import quote

_TOKEN = re.compile(r"(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?|\w++|\S")
_NUMBER = re.compile(r"\.?[0-9]")
_END = ""
_ADVICE = "only linear normal distributions are supported, so cut the variable into bins"


@dataclass(slots=True)
class Normal:
    """`intercept + weights . parents`, plus independent noise."""

    intercept: float = 0.0
    variance: float = 0.0
    weights: dict[str, float] = field(default_factory=dict)

    @property
    def is_constant(self) -> bool:
        return not (self.weights or self.variance)

    def times(self, factor: float) -> "Normal":
        weights = {name: weight * factor for name, weight in self.weights.items()}
        return Normal(self.intercept * factor, self.variance * factor * factor, weights)

    def add(self, other: "Normal") -> None:
        self.intercept += other.intercept
        self.variance += other.variance
        for name, weight in other.weights.items():
            self.weights[name] = self.weights.get(name, 0.0) + weight


class Equations:
    """Reads one variable's equations by recursive descent.

    `takes_variance` says that a normal's second argument is that, and not the standard deviation.
    """

    def __init__(self, family: Family, text: str, *, takes_variance: bool) -> None:
        self._family, self._takes_variance = family, takes_variance
        pairs = zip(family.parents, family.shape, strict=False)
        self._parents = dict.fromkeys(parent for parent, size in pairs if not size)
        self._tokens = (match[0] for match in _TOKEN.finditer(text))
        self._next = next(self._tokens, _END)

    def one(self) -> Normal:
        normal = self._sum(0)
        self._expect(_END)
        return normal

    def listed(self) -> Iterator[Normal]:
        """Calls of `normal`, in lists that may nest."""
        while self._next != _END:
            if self._next in ("(", ")"):
                self._take()
            elif self._next.lower() == "normal":
                yield self._factor(0)
            else:
                raise self._unsupported(self._next)

    def gaussian(self, normals: Sequence[Normal]) -> Gaussian:
        """From one for each joint state of the discrete parents."""
        cases, with_parents, _ = parameter_shapes(self._family.shape)
        if len(normals) != math.prod(cases):
            raise self._family.fault(
                f"it needs {math.prod(cases):,} normal distributions, not {len(normals):,}"
            )
        weights = [[each.weights.get(name, 0.0) for name in self._parents] for each in normals]
        return Gaussian(
            np.reshape([each.intercept for each in normals], cases),
            np.reshape(weights, with_parents),
            np.reshape([each.variance for each in normals], cases),
        )

    def _sum(self, depth: int) -> Normal:
        total = self._product(depth)
        while self._next in ("+", "-"):
            total.add(self._product(depth))  # which takes the sign
        return total

    def _product(self, depth: int) -> Normal:
        product = self._factor(depth)
        while self._next in ("*", "/"):
            operator, factor = self._take(), self._factor(depth)
            if operator == "*" and product.is_constant:
                product = factor.times(product.intercept)
            elif not factor.is_constant:
                raise self._family.fault(f"its equation is not linear; {_ADVICE}")
            elif operator == "*":
                product = product.times(factor.intercept)
            elif factor.intercept:
                product = product.times(1 / factor.intercept)
            else:
                raise self._family.fault("its equation divides by zero")
        return product

    def _factor(self, depth: int) -> Normal:
        if depth > limits.MAX_NESTING:
            raise self._family.fault(f"its equation nests deeper than {limits.MAX_NESTING}")
        token = self._take()
        if token in ("+", "-"):
            return self._factor(depth + 1).times(-1.0 if token == "-" else 1.0)
        if _NUMBER.match(token):
            return Normal(float(token))
        if token == "(":
            return self._until(")", depth)
        if token.isidentifier() and self._next == "(":
            return self._call(token, depth)
        if token in self._parents:
            return Normal(weights={token: 1.0})
        if token.isidentifier():
            raise self._family.fault(
                f"its equation names {quote(token)}, which is no continuous parent"
            )
        raise self._unsupported(token)

    def _call(self, function: str, depth: int) -> Normal:
        self._take()
        if function.lower() == "sqrt":
            return Normal(
                math.sqrt(self._amount(self._until(")", depth), "a square root's argument"))
            )
        if function.lower() != "normal":
            raise self._unsupported(function)
        normal = self._until(",", depth)
        spread = self._amount(self._until(")", depth), "a normal's spread")
        normal.variance += spread if self._takes_variance else spread * spread
        return normal

    def _amount(self, value: Normal, what: str) -> float:
        if not value.is_constant:
            raise self._family.fault(f"{what} is not a constant; {_ADVICE}")
        if value.intercept < 0:
            raise self._family.fault(f"{what} is {value.intercept:g}, and cannot be negative")
        return value.intercept

    def _until(self, closing: str, depth: int) -> Normal:
        value = self._sum(depth + 1)
        self._expect(closing)
        return value

    def _expect(self, token: str) -> None:
        if (found := self._take()) != token:
            raise self._unsupported(found)

    def _take(self) -> str:
        token, self._next = self._next, next(self._tokens, _END)
        return token

    def _unsupported(self, token: str) -> Exception:
        if token == _END:
            return self._family.fault("its equation ends too early")
        return self._family.fault(f"its equation has {quote(token)}; {_ADVICE}")


def write_means(network: Network, index: int, gaussian: Gaussian) -> list[str]:
    """One for each joint state of the discrete parents."""
    parents = (network.variables[parent] for parent in network.parents[index])
    names = [parent.name for parent in parents if parent.is_continuous]
    lines = gaussian.weights.reshape(gaussian.intercept.size, len(names)).tolist()
    return [
        repr(intercept) + "".join(map(_term, weights, names))
        for intercept, weights in zip(gaussian.intercept.ravel().tolist(), lines, strict=True)
    ]


def _term(weight: float, name: str) -> str:
    return f" {'-' if weight < 0 else '+'} {abs(weight)!r} * {name}"
