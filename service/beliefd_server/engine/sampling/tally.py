"""From weighted draws to estimates and their errors."""

import math

import numpy as np

from beliefd_server.engine.sampling.counting import count_states
from beliefd_server.engine.sampling.drawing import States
from beliefd_server.jit.arrays import Floats, Integers

_UNSEEN_DRAWS = 2.0  # as in the Agresti-Coull interval


class Tally:
    """Sums of weights and of their squares, in all and by state, relative to the largest weight."""

    def __init__(self, state_start: Integers, targets: Integers) -> None:
        self._starts, self._lengths = state_start, np.zeros(len(state_start), np.int64)
        self._lengths[targets] = np.diff(state_start)[targets]
        self.log_largest = -math.inf
        self._by_state, self._totals = np.zeros((state_start[-1], 2)), np.zeros(2)
        self.draws = 0

    def add(self, states: States, variables: Integers, log_weights: Floats) -> None:
        """`states` has a line for each of `variables`."""
        self.draws += len(log_weights)
        largest = max(self.log_largest, float(log_weights.max()))
        if largest == -math.inf:
            return
        if largest > self.log_largest:
            shrinkage = math.exp(self.log_largest - largest) ** np.array([1, 2])
            self._by_state *= shrinkage
            self._totals *= shrinkage
            self.log_largest = largest
        weights = np.exp(log_weights - largest)
        self._totals += weights.sum(), np.square(weights).sum()
        starts, lengths = self._starts[variables], self._lengths[variables]
        count_states(states, starts, lengths, weights, self._by_state)

    @property
    def effective_samples(self) -> float:
        total, squares = self._totals.tolist()
        return float(total**2 / squares) if total else 0.0

    @property
    def log_mean_weight(self) -> float:
        mean = self._totals[0] / self.draws
        return math.log(mean) + self.log_largest if mean else -math.inf

    def probabilities(self) -> Floats:
        shares: Floats = np.minimum(self._by_state[:, 0] / self._totals[0], 1.0)
        return shares

    def standard_errors(self) -> Floats:
        """By the delta method, widened so that a state which no draw had is not ruled out."""
        shares, own_squares = self.probabilities(), self._by_state[:, 1]
        total, squares = self._totals
        other_squares = np.maximum(squares - own_squares, 0.0)
        variances = (own_squares * (1 - shares) ** 2 + other_squares * shares**2) / total**2
        return np.sqrt(variances + _UNSEEN_DRAWS / self.effective_samples**2)
