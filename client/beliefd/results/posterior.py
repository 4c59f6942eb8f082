"""The answer to `posterior`."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import repeat
from math import nan
from typing import Any

from beliefd.results.base import Tabular, missing, positions
from beliefd.results.mixture import Mixture
from beliefd.results.states import ByState
from beliefd.text import html
from beliefd.text.formatting import first_few, probability
from beliefd.v1 import inference_pb2


class _ByVariable(dict[str, dict[str, float]]):
    """Its keys are the declared names, and it also answers to the caller's spelling of them."""

    def __init__(self, values: dict[str, dict[str, float]], spellings: dict[str, int]) -> None:
        super().__init__(values)
        self._spellings = spellings

    def __missing__(self, variable: str) -> dict[str, float]:
        if variable not in self._spellings:
            raise missing(variable, self)
        return list(self.values())[self._spellings[variable]]


class Posterior(Tabular, Mapping[str, Any]):
    """`posterior[variable][state]` is P(variable = state | evidence).

    For a continuous variable, `posterior[variable]` is a `Mixture`.
    """

    def __init__(self, response: inference_pb2.PosteriorResponse, asked: list[str]) -> None:
        super().__init__(response.model)
        self._response = response
        self._asked = asked

    @property
    def log_evidence(self) -> float:
        """ln P(evidence), in which a reading of a continuous variable counts with its density."""
        return self._response.log_evidence

    @property
    def exact(self) -> bool:
        """False if the probabilities are estimates from samples."""
        return self._response.exact

    @property
    def effective_samples(self) -> float | None:
        """How many independent samples an estimate is worth."""
        return None if self.exact else self._response.effective_samples

    @cached_property
    def standard_error(self) -> dict[str, dict[str, float]]:
        """Of each probability, by variable and state; zero in an exact answer."""
        errors: dict[str, Any] = {
            marginal.variable: ByState(
                zip(marginal.states, marginal.standard_errors or repeat(0.0), strict=False)
            )
            for marginal in self._response.marginals
        }
        return _ByVariable(errors, self._positions)

    def __getitem__(self, variable: str) -> Any:
        marginals = self._response.marginals
        marginal = marginals[0]
        if marginal.variable != variable:
            if variable not in self._positions:
                raise missing(variable, self)
            marginal = marginals[self._positions[variable]]
        if not (states := marginal.states[:]):
            return Mixture(marginal.mixture)
        return ByState(zip(states, marginal.probabilities[:], strict=True))

    def __iter__(self) -> Iterator[str]:
        return (marginal.variable for marginal in self._response.marginals)

    def __len__(self) -> int:
        return len(self._response.marginals)

    def __repr__(self) -> str:
        shown = first_few(f"{name}: {_in_brief(self[name])}" for name in self)
        estimated = [] if self.exact else ["estimated from samples"]
        return self._represent(shown, f"log_evidence={self.log_evidence:.6g}", *estimated)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return positions(list(self), self._asked)

    def _html(self) -> str:
        def rows() -> Iterator[tuple[str, ...]]:
            for name, distribution in self.items():
                if isinstance(distribution, Mixture):
                    yield name, str(distribution), "", ""
                    continue
                for at, (state, value) in enumerate(distribution.items()):
                    error = "" if self.exact else f" ± {self.standard_error[name][state]:.2g}"
                    yield "" if at else name, state, probability(value) + error, html.bar(value)

        method = "exact" if self.exact else "estimated from samples"
        caption = self._caption(f"{method}, ln P(evidence) = {self.log_evidence:z.6f}")
        return html.table(("variable", "state", "probability", ""), rows()) + caption

    def _columns(self) -> dict[str, Any]:
        """A row for each state, and one for each continuous variable."""
        marginals = self._response.marginals
        rows = [each for each in marginals for _ in each.states or [None]]
        columns: dict[str, Any] = {
            "variable": [each.variable for each in rows],
            "state": [state for each in marginals for state in each.states or [None]],
            "probability": [p for each in marginals for p in each.probabilities or [nan]],
        }
        if not all(each.states for each in marginals):
            for part in ("mean", "variance"):
                columns[part] = [
                    nan if each.states else getattr(each.mixture, part) for each in rows
                ]
        if not self.exact:
            columns["standard_error"] = [e for each in marginals for e in each.standard_errors]
        return columns


def _in_brief(distribution: dict[str, float] | Mixture) -> str:
    if isinstance(distribution, Mixture):
        return str(distribution)
    return f"{{{first_few(f'{state}: {p:.4g}' for state, p in distribution.items())}}}"
