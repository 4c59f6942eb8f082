"""A query on a hidden Markov model: its tables for `markov_loops.py`, and the answers from them."""

import math
from collections.abc import Callable, Collection
from typing import Self

import numpy as np
from numpy.typing import NDArray

from beliefd_server.engine import routing
from beliefd_server.engine.factors.graph import table_of
from beliefd_server.engine.factors.tables import logarithms
from beliefd_server.engine.model.compiled import Model
from beliefd_server.engine.model.elimination import ZeroTotalError
from beliefd_server.engine.sequence.markov_loops import (
    SMALLEST,
    Chain,
    Outputs,
    Tallies,
    markov_backward,
    markov_forward,
    markov_traceback,
)
from beliefd_server.engine.sequence.steps import Steps
from beliefd_server.engine.sequence.sweep import BLANK, Answers, Sweep
from beliefd_server.jit.arrays import Floats, Integers
from beliefd_server.resources.job import Cost, Job

_FIRST_STRETCH = 16  # steps
_OPERATIONS_PER_STEP = 10  # apart from the transition


class HiddenMarkov:
    def __init__(
        self, model: Model, steps: Steps, sweep: Sweep, maximised: Collection[int], job: Job
    ) -> None:
        self._model, self._job = model, job
        self._hidden, self._size = (
            int(model.interface.variables[0]),
            int(model.interface.lengths[0]),
        )
        self._lines = {variable: line for line, variable in enumerate(steps.variables.tolist())}
        self._tables = {
            variable: np.eye(self._size) if variable == self._hidden else self._table(variable)
            for variable in self._lines
        }
        self._maximises, self._state = bool(maximised), 0
        rows = []
        for variable, table in self._tables.items():
            rows += [table.max(axis=1) if variable in maximised else np.ones(self._size), table.T]
        lengths = np.array([1 + table.shape[1] for table in self._tables.values()])
        assert model.tables.at_start is not None
        start = table_of(model.graph, self._hidden, model.tables.at_start)[: self._size]
        transition = self._table(self._hidden)

        def laid_out(numbers: Floats) -> Floats:
            return np.array(logarithms(numbers) if maximised else numbers, order="C")

        self._chain = Chain(
            start=laid_out(start),
            transition=laid_out(transition),
            transposed=laid_out(transition.T),
            emissions=laid_out(np.concatenate(rows, axis=None)),
            first_emission=(lengths.cumsum() - lengths + 1) * self._size,
            likelihoods=sweep.likelihoods[int(self._maximises)],
            codes=steps.codes,
            starts=steps.starts,
            smallest_entry=0.0 if transition.min() >= SMALLEST else SMALLEST,
        )

    @classmethod
    def of(
        cls, model: Model, steps: Steps, sweep: Sweep, asked: Collection[int], job: Job
    ) -> Self | None:
        """None where the query needs the general loops, for which `sweep` was planned."""
        observed = steps.variables.tolist()
        if len(steps.owners) or not (observed and routing.for_sequence(model, observed, asked)):
            return None
        hidden, size = model.interface.variables[0], model.interface.lengths[0]
        if sweep.received != size or size == 1:
            return None
        if len(steps.log_likelihoods) and (steps.codes[steps.variables != hidden] < BLANK).any():
            return None
        markov = cls(model, steps, sweep, asked if sweep.maximises else (), job)
        # Unless the chain mixes, no entry may underflow unseen within a single step.
        log_floor = steps.log_floor + model.log_floors[[hidden, *observed]].sum()
        may_underflow = markov._chain.smallest_entry and log_floor < 2 * math.log(SMALLEST)
        return None if may_underflow and not sweep.maximises else markov

    def forward(self, begin: int, belief: Floats, betas: Floats, answers: Answers) -> int:
        """As `carry_forward`, for as many steps as plain numbers are safe."""
        count, size, counts = len(answers.log_totals), self._size, answers.counts.size > 0
        targets = answers.targets["variable"].tolist()
        is_direct = targets == [self._hidden]
        rows = count if counts or targets else 0
        posteriors = answers.probabilities if is_direct else np.empty((rows, size))
        lengths = size, size * size, len(self._chain.emissions)
        first, moves, seen = (np.zeros(length * counts) for length in lengths)
        tallies = Tallies(first, moves, seen, answers.weights)
        outputs = Outputs(answers.log_totals, posteriors, tallies)
        with self._job.lease(self._cost(count)):
            done = markov_forward(self._chain, begin, belief, betas, outputs, self._job.stop)
        np.log(answers.log_totals[:done], out=answers.log_totals[:done])
        if targets and not is_direct:
            parts = [self._posteriors_of(each, begin, posteriors[:done]) for each in targets]
            np.concatenate(parts, axis=1, out=answers.probabilities[:done])
        if counts:
            self._add_counts(tallies, *answers.counts)
        return done

    def backward(self, begin: int, betas: Floats, log_scales: Floats) -> int:
        """As `carry_backward`, for as many of the last steps as plain numbers are safe."""
        with self._job.lease(self._cost(len(log_scales))):
            stop = self._job.stop
            return markov_backward(self._chain, self._maximises, begin, betas, log_scales, stop)

    def trace(
        self, begin: int, betas: Floats, variables: Integers
    ) -> tuple[NDArray[np.int32], float]:
        """The next steps' best states, and the sum of the scores of the sequences begun in them."""
        path, states = (
            np.empty(len(betas), np.int32),
            np.empty((len(betas), len(variables)), np.int32),
        )
        log_total = markov_traceback(self._chain, begin, self._state, betas, path)
        self._job.check()
        if log_total == -np.inf:
            raise ZeroTotalError
        self._state = int(path[-1])
        for column, variable in zip(states.T, variables.tolist(), strict=True):
            column[:] = seen = (
                path if variable == self._hidden else self._codes(variable, begin, len(path))
            )
            if seen.min() == BLANK:
                column[seen == BLANK] = self._tables[variable].argmax(axis=1)[path[seen == BLANK]]
        return states, log_total

    def _posteriors_of(self, variable: int, begin: int, posteriors: Floats) -> Floats:
        if variable == self._hidden:
            return posteriors
        codes, table = self._codes(variable, begin, len(posteriors)), self._tables[variable]
        found: Floats = (codes[:, None] == np.arange(table.shape[1])).astype(np.float64)
        found[codes == BLANK] = posteriors[codes == BLANK] @ table
        return found

    def _add_counts(self, tallies: Tallies, later: Floats, first: Floats) -> None:
        graph, size = self._model.graph, self._size
        table_of(graph, self._hidden, first)[:size] += tallies.start
        table_of(graph, self._hidden, later)[:] += (
            tallies.transition * self._chain.transition.ravel()
        )
        by_line = np.split(tallies.emissions, self._chain.first_emission[1:] - size)
        for (variable, table), flat in zip(self._tables.items(), by_line, strict=True):
            if variable != self._hidden:
                blank, seen = flat[:size, None], flat[size:].reshape(-1, size).T
                table_of(graph, variable, later)[:] += (seen + blank * table).ravel()

    def _table(self, variable: int) -> Floats:
        flat = table_of(self._model.graph, variable, self._model.tables.values)
        return flat.reshape(self._size, -1)

    def _codes(self, variable: int, begin: int, count: int) -> NDArray[np.int32]:
        return self._chain.codes[self._lines[variable], begin : begin + count]

    def _cost(self, count: int) -> Cost:
        return Cost(count * (self._size**2 + _OPERATIONS_PER_STEP), 0)


def in_turns(
    count: int, quick: Callable[[int], int] | None, general: Callable[[int, int], None]
) -> None:
    """Take `count` steps by `quick`, and where that stops, a stretch by `general`.

    Both are told how many are done; `quick` returns how many it took, and `general` is told that.
    """
    done, stretch = 0, _FIRST_STRETCH if quick else count
    while done < count:
        taken = quick(done) if quick else 0
        done += taken
        stretch = min(_FIRST_STRETCH if taken > stretch else 2 * stretch, count - done)
        if stretch:
            general(done, stretch)
            done += stretch
