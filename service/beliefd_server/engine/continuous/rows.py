"""Many rows with readings, as evidence for the discrete engine; and its answers, completed."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from beliefd.errors import QueryTooLargeError
from beliefd_server.data.evidence import BLANK, UNCERTAIN
from beliefd_server.engine.continuous.conditioning import (
    NO_NOISE,
    entries_per_row,
    moments_of,
    without_lesser_densities,
)
from beliefd_server.engine.continuous.factors import with_joint_variables
from beliefd_server.engine.continuous.groups import Group, find_groups
from beliefd_server.engine.continuous.mixtures import collapse
from beliefd_server.engine.continuous.regressions import Regressions
from beliefd_server.engine.continuous.reversal import Cases
from beliefd_server.engine.continuous.scaling import scale_by_row
from beliefd_server.engine.model.compiled import Model
from beliefd_server.jit.arrays import Floats, Integers
from beliefd_server.resources.job import Job

_LARGEST_JOINT = 2**11  # states of a joint variable, whose table has the square of that
_COPIES = 2  # more of a row's densities: as likelihoods, plain and in logarithms
_MOST_LIKELIHOODS = 2**31 - 8  # their offsets must fit a code
_SPENT: Any = np.empty((0, 0))


class RowEvidence(NamedTuple):
    """An evidence matrix, as in `data/evidence.py`."""

    variables: Sequence[int]
    codes: NDArray[np.int32]
    log_likelihoods: Floats
    readings: Mapping[int, Floats]

    @property
    def rows(self) -> int:
        return int(self.codes.shape[1])

    def take(self, rows: Integers | slice) -> "RowEvidence":
        readings = {index: line[rows] for index, line in self.readings.items()}
        return self._replace(codes=self.codes[:, rows], readings=readings)

    def forcing(self, states: Mapping[int, int], values: Mapping[int, float]) -> "Forced":
        return Forced(self, states, values)


class Forced(NamedTuple):
    """Rows, and what `do` sets in all of them."""

    evidence: RowEvidence
    states: Mapping[int, int]
    values: Mapping[int, float]

    def groups(self, model: Regressions, targets: Sequence[int]) -> list[Group]:
        """Those that serve every row, whatever it leaves blank. The targets are of either type."""
        variables, codes, _, readings = self.evidence
        known = {*self.states, *self.values}
        known.update(np.compress(codes.min(axis=1, initial=0) > BLANK, variables).tolist())
        blanks = {index: np.count_nonzero(np.isnan(line)) for index, line in readings.items()}
        known.update(index for index, count in blanks.items() if not count)
        read = {index for index, count in blanks.items() if count < self.evidence.rows}
        return find_groups(model, known, read, [each for each in targets if each in model.rank])

    def cases(self, variables: int) -> Cases:
        discrete, codes, _, readings = self.evidence
        line_of, rows = np.full(variables, -1), self.evidence.rows
        for indices in ([*discrete, *self.states], [*readings, *self.values]):
            line_of[indices] = np.arange(len(indices))
        states = np.empty((len(discrete) + len(self.states), rows), np.int32)
        values = np.empty((len(readings) + len(self.values), rows))
        states[: len(discrete)] = codes
        states[len(discrete) :].T[:] = list(self.states.values())
        values[len(readings) :].T[:] = list(self.values.values())
        for line, given in zip(values, readings.values(), strict=False):
            line[:] = given
        return Cases(line_of, values, states, NO_NOISE)


def fits_rows(group: Group) -> bool:
    """Whether rows can share one discrete model for it."""
    return len(group.scope) < 2 or group.components <= _LARGEST_JOINT


def bytes_per_row(groups: Sequence[Group]) -> int:
    return 8 * sum(entries_per_row(group) + _COPIES * group.components for group in groups)


class LoweredRows:
    """Each scope's densities are a likelihood on its carrier: its one variable, or a joint one."""

    def __init__(self, model: Regressions, groups: Sequence[Group], rows: Forced, job: Job) -> None:
        self._model, self._forced, self.groups = model, rows.values, groups
        self.cases = rows.cases(len(model.lengths))
        self.moments = [moments_of(model, group, self.cases, job) for group in groups]
        self._carriers: dict[tuple[int, ...], int] = {}
        for group in groups:
            placeholder = [*group.counted, *group.asked][0]
            self._carriers.setdefault(
                group.scope, group.scope[0] if len(group.scope) == 1 else placeholder
            )
        self.outweighed: list[int] = []
        """As in a single `Case`."""
        self.log_scales = np.zeros(rows.evidence.rows)
        """What was taken out of each row's likelihoods."""
        self.log_floor = 0.0
        """A lower bound on ln of any non-zero product of those that one row gains here."""
        self.evidence = self._add_likelihoods(rows.evidence)
        """Without readings."""
        self.moments = [each._replace(log_densities=_SPENT, atoms=_SPENT) for each in self.moments]

    def model(self, discrete: Model) -> Model:
        joints = {at: np.array(scope) for scope, at in self._carriers.items() if len(scope) > 1}
        return with_joint_variables(discrete, joints)

    def discrete_targets(self, targets: Sequence[int]) -> dict[int, slice]:
        """What to ask the discrete engine for, with the place of each in its answer."""
        lengths = {at: self._model.lengths[at] for at in targets if at not in self._model.rank}
        for group in self.groups:
            if group.asked and group.scope:
                lengths[self._carriers[group.scope]] = group.components
        ends = zip(lengths.items(), accumulate(lengths.values()), strict=True)
        return {at: slice(end - length, end) for (at, length), end in ends}

    def weights(self, group: Group, places: Mapping[int, slice], probabilities: Floats) -> Floats:
        """(components, rows), from the discrete engine's answer."""
        if not group.scope:
            return np.ones((1, len(probabilities)))
        return probabilities[:, places[self._carriers[group.scope]]].T

    def complete(self, targets: Sequence[int], probabilities: Floats, first: int = 0) -> Floats:
        """For the rows from `first`: each target's probabilities, or its mean and variance."""
        if self._model.rank.keys().isdisjoint(targets):
            return probabilities
        places, rows = self.discrete_targets(targets), slice(first, first + len(probabilities))
        starts = [0, *accumulate(self._model.lengths[target] or 2 for target in targets)]
        start_of = dict(zip(targets, starts, strict=False))
        answer = np.empty((starts[-1], len(probabilities)))
        for target, start in start_of.items():
            if target in self._forced:
                answer[start], answer[start + 1] = self._forced[target], 0
            elif length := self._model.lengths[target]:
                answer[start : start + length] = probabilities[:, places[target]].T
        for group, (_, _, means, variances) in zip(self.groups, self.moments, strict=True):
            if group.asked:
                weights = self.weights(group, places, probabilities)[:, None]
                lines = np.array([start_of[target] for target in group.asked])
                answer[lines], answer[lines + 1] = collapse(
                    weights, means[..., rows], variances[..., rows]
                )
        return answer.T

    def _add_likelihoods(self, evidence: RowEvidence) -> RowEvidence:
        densities: dict[tuple[int, ...], list[Floats]] = defaultdict(list)
        for group, moments in zip(self.groups, self.moments, strict=True):
            if group.counted:
                log_densities, has_outweighed = without_lesser_densities(moments)
                densities[group.scope].append(log_densities)
                self.outweighed += group.counted * has_outweighed
        lines = dict(zip(evidence.variables, evidence.codes, strict=True))
        parts = [evidence.log_likelihoods] if len(evidence.log_likelihoods) else []
        for scope, terms in densities.items():
            carrier, logs = self._carriers[scope], sum(terms[1:], terms[0])
            if carrier in lines:
                logs = logs + _as_likelihoods(lines[carrier], len(logs), evidence.log_likelihoods)
            if (offset := sum(map(len, parts))) + logs.size > _MOST_LIKELIHOODS:
                raise QueryTooLargeError("these rows have too many densities; send fewer")
            scaled, least, are_possible = scale_by_row(logs, self.log_scales)
            if scope or not are_possible:
                parts.append(scaled)
                first, step = UNCERTAIN - offset, -len(logs)
                lines[carrier] = np.arange(first, first - logs.size, step, dtype=np.int32)
                self.log_floor += least
        logs = parts[0] if len(parts) == 1 else np.concatenate([np.empty(0), *parts])
        codes = np.array(list(lines.values()), np.int32).reshape(len(lines), evidence.rows)
        return RowEvidence(list(lines), codes, logs, {})


def _as_likelihoods(codes: NDArray[np.int32], length: int, log_likelihoods: Floats) -> Floats:
    """One variable's findings in logarithms, with axes (states, rows)."""
    states = np.arange(length)[:, None]
    logs = np.where((codes < 0) | (codes == states), 0.0, -np.inf)
    is_uncertain = codes <= UNCERTAIN
    logs[:, is_uncertain] = log_likelihoods[UNCERTAIN - codes[is_uncertain] + states]
    return logs
