"""The answer to `sensitivity`."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from math import nan
from numbers import Real
from typing import Any, overload

from beliefd.drawing.svg import Picture
from beliefd.drawing.tornado import Swing, tornado
from beliefd.errors import InvalidQueryError
from beliefd.results.report import Listing, Report, Reported
from beliefd.text.formatting import first_few, probability
from beliefd.v1 import review_pb2

_ROUNDING = 1e-12
_MOST_BARS = 20


class Parameter:
    """One number of the model, and the posterior as a function of it.

    When it changes, the rest of its row keep their proportions. If all are zero, they share alike.
    """

    def __init__(self, response: review_pb2.SensitivityResponse, rank: int) -> None:
        message = response.parameters[rank]
        self.variable = message.variable
        *states, self.state = message.states
        self.given = dict(zip(message.parents, states, strict=True))
        """The parents' states. A strength has its one cause, and a leak none."""
        self.kind = message.kind
        """One of "table", "strength" and "leak"."""
        self.value = response.values[rank]
        self.derivative = response.derivatives[rank]
        self.curve: tuple[float, ...] = tuple(response.curves[4 * rank : 4 * rank + 4])
        """(a, b, c, d): at x, the odds of the state are a(1 - x) + bx to c(1 - x) + dx."""

    def at(self, value: float) -> float:
        """The posterior if this had that value. NaN if the evidence would then be impossible."""
        a, b, c, d = self.curve
        value = _probability(value)
        asked, others = a * (1 - value) + b * value, c * (1 - value) + d * value
        return asked / (asked + others) if asked + others else nan

    def reaching(self, posterior: float) -> float | None:
        """The value that gives this posterior, or None if none from 0 to 1 does."""
        a, b, c, d = self.curve
        wanted = _probability(posterior)
        if abs(self.at(self.value) - wanted) <= _ROUNDING * wanted:
            return self.value
        at_zero, at_one = a * (1 - wanted) - c * wanted, b * (1 - wanted) - d * wanted
        if at_zero < 0 < at_one or at_one < 0 < at_zero:
            return at_zero / (at_zero - at_one)
        ends = (end for end in (0.0, 1.0) if abs(self.at(end) - wanted) <= _ROUNDING * wanted)
        return next(ends, None)

    def __str__(self) -> str:
        given = ", ".join(f"{parent}={state}" for parent, state in self.given.items())
        condition = {"table": given, "strength": f"{given} alone", "leak": "no cause"}[self.kind]
        return f"P({self.variable}={self.state}{f' | {condition}' if condition else ''})"

    def __repr__(self) -> str:
        return f"<Parameter {self} = {self.value:.6g}: derivative {self.derivative:.4g}>"


class Sensitivity(Reported, Sequence[Parameter]):
    """Parameters, the steepest first."""

    def __init__(self, response: review_pb2.SensitivityResponse) -> None:
        super().__init__(response.model)
        self._response = response
        self.target, self.state = response.target, response.state
        self.posterior = response.posterior
        """P(target = state | evidence), as the model stands."""

    def __len__(self) -> int:
        return len(self._response.parameters)

    @overload
    def __getitem__(self, rank: int) -> Parameter: ...

    @overload
    def __getitem__(self, rank: slice) -> list[Parameter]: ...

    def __getitem__(self, rank: int | slice) -> Parameter | list[Parameter]:
        return self._parameters[rank]

    def __repr__(self) -> str:
        shown = first_few(f"{each}: {each.derivative:.4g}" for each in self[:3])
        return self._represent(self._heading(), shown)

    def tornado(self, spread: float = 0.1) -> Picture:
        """A chart of the posterior as each parameter moves this far down and up."""
        spread = _probability(spread)
        swings = []
        for each in self._distinct():
            low, high = max(each.value - spread, 0), min(each.value + spread, 1)
            swings.append(Swing(f"{each} = {each.value:.3g}", _near(each, low), _near(each, high)))
        swings.sort(key=lambda swing: -abs(swing.raised - swing.lowered))
        caption = f"{self._heading()}, as each parameter moves by up to {spread:g}"
        return Picture(tornado(swings[:_MOST_BARS], self.posterior, caption))

    def report(self, reaching: float | None = None) -> Report:
        yield self._heading()
        if not (bearing := [each for each in self if each.derivative]):
            yield "No parameter has any effect on it."
            return
        headings = ["value", "derivative", "at 0", "at 1"]
        if reaching is not None:
            headings.append(f"gives {reaching:g}")
        yield Listing([*headings, "parameter"], (_row(each, reaching) for each in bearing))

    @cached_property
    def _parameters(self) -> list[Parameter]:
        return [Parameter(self._response, rank) for rank in range(len(self))]

    def _distinct(self) -> Iterator[Parameter]:
        """Those with an effect. The two entries of a row of two are one number, shown once."""
        seen = set()
        for each in self:
            a, b, c, d = (float(f"{end:.9g}") for end in each.curve)
            row = each.variable, *each.given.items()
            if each.derivative and (row, b, a, d, c) not in seen:
                seen.add((row, a, b, c, d))
                yield each

    def _heading(self) -> str:
        return f"P({self.target}={self.state} | evidence) = {probability(self.posterior)}"

    def _html(self) -> str:
        return self.tornado().html + super()._html()

    def _columns(self) -> dict[str, Any]:
        fields = "variable", "state", "given", "kind", "value", "derivative"
        columns: dict[str, Any] = {name: [getattr(each, name) for each in self] for name in fields}
        given = (", ".join(map("=".join, each.given.items())) for each in self)
        return columns | {"given": list(given)}


def _row(parameter: Parameter, reaching: float | None) -> list[str]:
    numbers: list[float | None] = [parameter.at(0), parameter.at(1)]
    if reaching is not None:
        numbers.append(parameter.reaching(reaching))
    shown = ("-" if each is None or each != each else probability(each) for each in numbers)
    return [probability(parameter.value), f"{parameter.derivative:+.4g}", *shown, str(parameter)]


def _near(parameter: Parameter, value: float) -> float:
    """Where an end makes the evidence impossible, the curve is level up to it."""
    posterior = parameter.at(value)
    return posterior if posterior == posterior else parameter.at(parameter.value)


def _probability(value: float) -> float:
    if not (isinstance(value, Real) and 0 <= value <= 1):
        raise InvalidQueryError(f"expected a probability, from 0 to 1; got {value!r}")
    return float(value)
