"""The answer to `posterior`."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from math import nan
from typing import Any, Self

from beliefd.results.base import Answer, Tabular, missing, positions
from beliefd.results.layout import Layout, layout_of, unpacked
from beliefd.results.mixture import Mixture
from beliefd.results.states import ByState
from beliefd.text import html
from beliefd.text.formatting import first_few, probability
from beliefd.v1 import inference_pb2, reference_pb2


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

    _marginals: Sequence[inference_pb2.Marginal] = ()
    """As they were sent, unless they were packed."""
    exact = True
    """False if the probabilities are estimates from samples."""
    effective_samples: float | None = None
    """How many independent samples an estimate is worth."""

    def __init__(
        self,
        model: reference_pb2.ModelVersion,
        layout: Layout,
        probabilities: Sequence[float],
        log_evidence: float,
        targets: Mapping[str, int],
        asked: list[str],
    ) -> None:
        """`targets` has the positions in `layout` of those that were `asked` for.

        A layout without any states has every mean and then every variance as its `probabilities`.
        """
        Answer.__init__(self, model)
        _, self._states, self._spans = layout
        self._probabilities, self._targets, self._asked = probabilities, targets, asked
        self.log_evidence = log_evidence
        """ln P(evidence), in which a reading of a continuous variable counts with its density."""

    @classmethod
    def from_message(
        cls,
        response: inference_pb2.PosteriorResponse,
        asked: list[str],
        layout: Layout | None = None,
    ) -> Self:
        """A response that has packed probabilities needs the `layout` of its model."""
        numbers: Sequence[float]
        if layout and (packed := response.packed_probabilities):
            marginals, numbers = [], unpacked("d", packed)
        else:
            layout = layout_of(marginals := response.marginals[:])
            numbers = [number for each in marginals for number in each.probabilities[:]]
        result = cls(
            response.model, layout, numbers, response.log_evidence, layout.positions, asked
        )
        result._marginals = marginals
        if not response.exact:
            result.exact, result.effective_samples = False, response.effective_samples
        return result

    @cached_property
    def standard_error(self) -> dict[str, dict[str, float]]:
        """Of each probability, by variable and state; zero in an exact answer."""
        errors: dict[str, Any] = {
            name: ByState(zip(self._states[at], self._errors(at), strict=True))
            for name, at in self._targets.items()
        }
        return _ByVariable(errors, positions(list(self), self._asked))

    def __getitem__(self, variable: str) -> Any:
        try:
            at = self._targets[variable]
        except KeyError:
            if (at := self._spellings.get(variable, -1)) < 0:
                raise missing(variable, self) from None
        if states := self._states[at]:
            # Any keyword, `strict` too, makes `zip` a third slower.
            return ByState(zip(states, self._probabilities[self._spans[at]]))  # noqa: B905
        if self._marginals:
            return Mixture.from_message(self._marginals[at].mixture)
        return Mixture(self._probabilities[at], self._probabilities[at + len(self._states)])

    def __iter__(self) -> Iterator[str]:
        return iter(self._targets)

    def __len__(self) -> int:
        return len(self._targets)

    def __repr__(self) -> str:
        shown = first_few(f"{name}: {_in_brief(self[name])}" for name in self)
        estimated = [] if self.exact else ["estimated from samples"]
        return self._represent(shown, f"log_evidence={self.log_evidence:.6g}", *estimated)

    @cached_property
    def _spellings(self) -> dict[str, int]:
        """Each target's position in the layout, also by the caller's spelling of it."""
        places = list(self._targets.values())
        return {name: places[at] for name, at in positions(list(self), self._asked).items()}

    def _errors(self, at: int) -> Sequence[float]:
        return [0.0] * len(self._states[at]) if self.exact else self._marginals[at].standard_errors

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
        states, targets = self._states, self._targets.values()
        labels: dict[int, Sequence[str | None]] = {at: states[at] or (None,) for at in targets}
        rows = [(name, at) for name, at in self._targets.items() for _ in labels[at]]
        columns: dict[str, Any] = {
            "variable": [name for name, _ in rows],
            "state": [state for at in targets for state in labels[at]],
            "probability": [
                p for at in targets for p in self._probabilities[self._spans[at]] or [nan]
            ],
        }
        if not all(states[at] for at in targets):
            for part in ("mean", "variance"):
                columns[part] = [
                    nan if states[at] else getattr(self[name], part) for name, at in rows
                ]
        if not self.exact:
            columns["standard_error"] = [error for at in targets for error in self._errors(at)]
        return columns


def _in_brief(distribution: dict[str, float] | Mixture) -> str:
    if isinstance(distribution, Mixture):
        return str(distribution)
    return f"{{{first_few(f'{state}: {p:.4g}' for state, p in distribution.items())}}}"
