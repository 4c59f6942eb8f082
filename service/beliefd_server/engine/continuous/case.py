"""One case's readings, turned into factors for the discrete engine and normals to be weighed."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import lru_cache, partial

import numpy as np

from beliefd.errors import ImpossibleEvidenceError, InvalidQueryError
from beliefd_server.engine.continuous.conditioning import (
    NO_NOISE,
    entries_per_row,
    moments_of,
    without_lesser_densities,
)
from beliefd_server.engine.continuous.factors import Factor
from beliefd_server.engine.continuous.groups import FEW_UNKNOWNS, Group, find_groups, make_group
from beliefd_server.engine.continuous.mixtures import Mixtures
from beliefd_server.engine.continuous.regressions import Regressions
from beliefd_server.engine.continuous.reversal import Cases, Moments
from beliefd_server.jit.arrays import Floats, Integers
from beliefd_server.network import Network
from beliefd_server.network.quoting import listing
from beliefd_server.resources.job import Job

_PATTERNS_KEPT = 16
_WORTH_HOLDING = 2**20  # bytes
_BYTES_PER_ENTRY = 8 * 4  # the moments, and their copies on the way to the caller
_CERTAIN = np.ones(1)

Readings = Mapping[int, float]
"""By variable."""


@dataclass(eq=False)
class Case:
    values: Readings
    """Read, or set by `do`."""
    groups: list[tuple[Group, Moments]] = field(default_factory=list)
    factors: dict[int, Factor] = field(default_factory=dict)
    """By the placeholder that takes each."""
    log_scale: float = 0.0
    """What was taken out of the factors."""
    outweighed: list[int] = field(default_factory=list)
    """Readings that are atoms in some components, so that the others were ruled out."""

    def mixtures(
        self, targets: Sequence[int], weigh: Callable[[tuple[int, ...]], Floats]
    ) -> list[Mixtures]:
        """`weigh` gives the posterior of a scope."""
        found = []
        for group, moments in self.groups:
            if group.asked:
                weights = weigh(group.scope).ravel() if group.scope else _CERTAIN
                parts = weights, moments.means[..., 0], moments.covariances[..., 0]
                is_possible = weights > 0 if group.scope else slice(None)
                found.append(Mixtures(group.asked, *(part[is_possible] for part in parts)))
        if known := [target for target in targets if target in self.values]:
            means = np.array([[self.values[target] for target in known]])
            found.append(Mixtures(known, _CERTAIN, means, np.zeros(means.shape)))
        return found


class Conditioner:
    """Makes cases for one network, and remembers the groups of the latest patterns of evidence."""

    def __init__(self, model: Regressions) -> None:
        self._model = model
        self._switches = np.unique(model.arrays.switches)
        self._lines = np.arange(len(model.lengths))
        self._find_groups = lru_cache(_PATTERNS_KEPT)(partial(find_groups, model))

    @contextmanager
    def case(
        self, states: Integers, read: Readings, forced: Readings, targets: Sequence[int], job: Job
    ) -> Iterator[Case]:
        """`states` is by variable, and negative where it is unknown. The targets are continuous."""
        case = Case({**read, **forced})
        groups = self._groups(states, frozenset(read), case, targets)
        readings = np.full((len(self._lines), 1), np.nan)
        readings[list(case.values), 0] = list(case.values.values())
        cases = Cases(self._lines, readings, states[:, None].astype(np.int32), NO_NOISE)
        size = _BYTES_PER_ENTRY * sum(map(entries_per_row, groups))
        with job.hold(size) if size > _WORTH_HOLDING else nullcontext():
            for group in groups:
                case.groups.append((group, moments := moments_of(self._model, group, cases, job)))
                if group.counted:
                    _add_factor(case, group, moments)
            yield case

    def _groups(
        self, states: Integers, read: frozenset[int], case: Case, targets: Sequence[int]
    ) -> list[Group]:
        model, values = self._model, case.values
        seen = self._switches[states[self._switches] >= 0].tolist()
        asked = [target for target in targets if target not in values]
        if len(seen) == len(self._switches) and len(model.variables) <= FEW_UNKNOWNS:
            # One small normal: pruning it would take longer than conditioning all of it.
            members = [each for each in model.variables if each in read or each not in values]
            return [make_group(model, members, values.keys(), (), read, asked)]
        return self._find_groups(frozenset([*seen, *values]), read, tuple(asked))


def outweighed_error(network: Network, readings: Sequence[int]) -> InvalidQueryError:
    """For evidence that has no mass, though it may have a density."""
    return InvalidQueryError(
        f"among {listing([network.variables[index].name for index in readings])} is a reading that "
        "equals an exact value (of variance 0) in a case that the other findings rule out; observe "
        "its discrete parents, or give it a small variance"
    )


def _add_factor(case: Case, group: Group, moments: Moments) -> None:
    log_densities, has_outweighed = without_lesser_densities(moments)
    if has_outweighed:
        case.outweighed += group.counted
    largest = float(log_densities.max())
    if largest == -np.inf:
        raise ImpossibleEvidenceError("a reading differs from the value that it must have")
    case.log_scale += largest
    if group.scope:
        log_values = log_densities[:, 0] - largest
        case.factors[group.counted[0]] = Factor(group.task.scope, log_values)
