"""All marginals of a small Gaussian network, where planning would take longer than the work."""

import math
from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from typing import Any, Self, cast

import numpy as np
from numba import typeof

from beliefd_server.engine.continuous.conditioning import NO_NOISE, ONE_ROW
from beliefd_server.engine.continuous.groups import FEW_UNKNOWNS, make_group
from beliefd_server.engine.continuous.regressions import Regressions
from beliefd_server.engine.continuous.reversal import (
    Cases,
    Moments,
    Task,
    condition,
    workspace_entries,
)
from beliefd_server.limits import MAX_READING
from beliefd_server.network.provenance import NOT_LEARNED

_NO_STATES = np.empty((0, 1), np.int32)
_NEVER_STOP = np.zeros(1, np.int32)
_TASKS_KEPT = 16
_NUMBERS = float, np.float64


class SmallNormal:
    def __init__(self, model: Regressions) -> None:
        count = len(model.variables)
        self._arrays, self._index, self._count = model.arrays, model.network.index, count
        self._task = lru_cache(_TASKS_KEPT)(partial(_task, model))
        # Otherwise the effect of `do` may not be identifiable.
        self._is_causal = all(each.provenance == NOT_LEARNED for each in model.network.variables)
        self._lines, self._blanks = np.arange(count), np.full((count, 1), np.nan)
        self._entries = workspace_entries(count, 1)
        self._condition: Callable[..., None] | None = None

    @classmethod
    def of(cls, model: Regressions) -> Self | None:
        """None unless the network is one, and takes every number at its face value."""
        variables = model.network.variables
        is_plain = all(each.is_continuous and not each.provenance.blanks for each in variables)
        return cls(model) if is_plain and len(variables) <= FEW_UNKNOWNS else None

    def answer(
        self, evidence: Mapping[str, Any], do: Mapping[str, Any]
    ) -> tuple[list[float], float] | None:
        """Every mean and then every variance, and the log density. None for anything unusual."""
        if do and not (self._is_causal and do.keys().isdisjoint(evidence)):
            return None
        count, readings = self._count, self._blanks.copy()
        for name, value in (*evidence.items(), *do.items()):
            index = self._index.get(name)
            if index is None or not (type(value) in _NUMBERS and abs(value) < MAX_READING):
                return None
            readings[index, 0] = value
        found = np.empty((2, 1, count, 1))
        into = Moments(np.empty((1, 1)), np.zeros((1, 1), np.int32), found[0], found[1])
        cases = Cases(self._lines, readings, _NO_STATES, NO_NOISE)
        arena = np.empty(self._entries)
        task = self._task(frozenset(map(self._index.__getitem__, do)))
        arguments = self._arrays, task, cases, ONE_ROW, into, arena, _NEVER_STOP
        if not self._condition:  # numba would look at all those types in every call
            self._condition = cast(Any, condition).compile(tuple(map(typeof, arguments)))
        self._condition(*arguments)
        moments, log_density = found.ravel().tolist(), into.log_densities.item()
        return (moments, log_density) if math.isfinite(sum(moments, log_density)) else None


def _task(model: Regressions, forced: frozenset[int]) -> Task:
    """A variable that `do` sets loses its equation, and is only a reading for its children."""
    members = [each for each in model.variables if each not in forced]
    return make_group(model, members, set(), (), set(members), sorted(model.variables)).task
