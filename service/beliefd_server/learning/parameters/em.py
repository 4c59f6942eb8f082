"""Expectation-maximisation (EM) with SQUAREM acceleration, for any model with an E-step."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from beliefd.errors import InvalidQueryError
from beliefd_server.learning.parameters.m_step import Array, Maximisation, Tables
from beliefd_server.learning.progress import Progress, Report, keep_quiet

_TRIAL_TOLERANCE = 1e-6
"""Starts are compared once they have slowed to this, and only the best goes on."""
_TRIAL_MARGIN = 1e-5
"""A later start must win by this share. It may only have renamed a hidden variable's states."""
_LEAST_SHARE_KEPT = 0.01
"""The least share of a probability that an extrapolation keeps: EM cannot leave zero."""


class Expectation(NamedTuple):
    counts: Tables
    log_likelihood: float


Expect = Callable[[Tables], Expectation]
"""The E-step: the data's expected counts and log-likelihood under these tables."""


@dataclass(frozen=True)
class Stopping:
    tolerance: float = 1e-8
    """Stop when a step raises the objective by less than this share of it."""
    max_iterations: int = 1_000
    """E-steps, for each start."""

    def __post_init__(self) -> None:
        if not 0 <= self.tolerance < 1 or self.max_iterations < 1:
            raise InvalidQueryError(
                "tolerance must be at least 0 and below 1, and max_iterations at least 1"
            )


@dataclass(frozen=True, eq=False)
class Estimate:
    tables: Tables
    counts: Tables
    """Expected under `tables`."""
    log_likelihood: float
    converged: bool = True
    iterations: int = 0
    """E-steps, of all starts."""
    history: tuple[float, ...] = ()
    """The objective, log-likelihood plus log prior, along the way from the best start."""


def maximise(
    expect: Expect,
    starts: Iterable[Tables],
    m_step: Maximisation,
    stopping: Stopping,
    report: Report = keep_quiet,
) -> Estimate:
    """The best local maximum that the starts lead to. A start's rows may have any positive sum.

    A probability that starts at zero and has no pseudo-count stays there.
    """
    iterations = 0

    def evaluate(probabilities: Array) -> _Point:
        nonlocal iterations
        counts, log_likelihood = expect(m_step.split(probabilities))
        objective = log_likelihood + m_step.log_prior(probabilities)
        iterations += 1
        return _Point(probabilities, m_step.join(counts), log_likelihood, objective)

    def on_step(objective: float) -> None:
        report(Progress("em", iterations, objective=objective))

    best = None
    for start in starts:
        ascent = _Ascent(evaluate, m_step, m_step.join(start), stopping.max_iterations, on_step)
        ascent.climb(max(stopping.tolerance, _TRIAL_TOLERANCE))
        if best is None or ascent.beats(best):
            best = ascent
    if best is None:
        raise ValueError("EM needs a start")
    converged = best.climb(stopping.tolerance)
    return Estimate(
        tables=m_step.split(best.point.probabilities),
        counts=m_step.split_counts(best.point.counts),
        log_likelihood=best.point.log_likelihood,
        converged=converged,
        iterations=iterations,
        history=tuple(best.history),
    )


class _Point(NamedTuple):
    probabilities: Array
    counts: Array
    log_likelihood: float
    objective: float


class _Ascent:
    """EM from one start, with SQUAREM extrapolations that are kept only if they improve."""

    def __init__(
        self,
        evaluate: Callable[[Array], _Point],
        m_step: Maximisation,
        start: Array,
        steps: int,
        on_step: Callable[[float], None],
    ) -> None:
        self._evaluate, self._m_step, self._on_step = evaluate, m_step, on_step
        self._steps_left = steps - 1
        self._max_length = 4.0
        self.point = evaluate(m_step.normalise(start))
        self.history = [self.point.objective]

    def beats(self, other: "_Ascent") -> bool:
        theirs = other.point.objective
        return self.point.objective > theirs + _TRIAL_MARGIN * abs(theirs)

    def climb(self, tolerance: float) -> bool:
        """Returns whether it converged."""
        while self._steps_left:
            before = self.point
            self._accept(self._step_from(before))
            gain = self.point.objective - before.objective
            if gain <= tolerance * abs(self.point.objective):
                return True
            if self._steps_left >= 2:
                self._extrapolate(before.probabilities)
        return False

    def _step_from(self, point: _Point) -> _Point:
        self._steps_left -= 1
        return self._evaluate(self._m_step.estimate(point.counts))

    def _extrapolate(self, origin: Array) -> None:
        following = self._m_step.estimate(self.point.counts)
        step = self.point.probabilities - origin
        curvature = following - self.point.probabilities - step
        ratio = np.square(step).sum() / max(np.square(curvature).sum(), 1e-300)
        length = float(np.clip(np.sqrt(ratio), 1, self._max_length))
        target = origin + 2 * length * step + length**2 * curvature
        target = self._m_step.at_least(target, following * _LEAST_SHARE_KEPT)
        target = self._m_step.normalise(target)
        self._steps_left -= 1
        if not self._accept(self._step_from(self._evaluate(target))):
            self._max_length = max(1.0, length / 4)
        elif length == self._max_length:
            self._max_length *= 4

    def _accept(self, point: _Point) -> bool:
        is_better = point.objective >= self.point.objective
        if is_better:
            self.point = point
            self.history.append(point.objective)
        self._on_step(self.point.objective)
        return is_better
