"""The twin network (Balke and Pearl): the actual world, and a copy of what an action changes.

A variable and its twin share their chance. A table does not say how, but it leaves no choice where
the two have the same parents' states, or where either one's row is certain. That covers a
deterministic variable, and each cause of a noisy one that is either absent or present. Elsewhere
the twin gets a flag, which says that its table was a guess.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count
from math import prod

import numpy as np
from numpy.typing import NDArray

from beliefd.errors import NotIdentifiableError
from beliefd_server.analysis.causal.flags import FLAG_STATES, combinations
from beliefd_server.engine.model.actions import Action
from beliefd_server.jit.arrays import Floats
from beliefd_server.network import (
    Deterministic,
    Distribution,
    Network,
    NoisyMax,
    Provenance,
    Table,
    Variable,
)
from beliefd_server.network.causal.graph import Gap
from beliefd_server.network.causal.worlds import Worlds
from beliefd_server.network.quoting import quote
from beliefd_server.resources.job import Job

_COUPLED_ENTRIES = 2**21  # in all
_MOST_AXES = 60


class Twins:
    """The actual world's variables keep their names."""

    def __init__(
        self, network: Network, worlds: Worlds, actions: Mapping[int, Action], job: Job
    ) -> None:
        self._names = (name for at in count() if (name := f"twin {at}") not in network.index)
        self._variables: dict[str, Variable] = {}
        self._room = _COUPLED_ENTRIES
        self.twin_of: dict[str, str] = {}
        self.flags: dict[str, str] = {}
        """Variables whose second state means a guess, and why to refuse if it is possible."""
        self.gaps: dict[str, Gap] = {}
        """Flags for a twin whose parents are in an unseen combination, and that gap."""
        for index in network.topological_order:
            variable = network.variables[index]
            if index in worlds.factual:
                self._variables[variable.name] = replace(variable, provenance=Provenance())
            if index in worlds.changed:
                job.check()
                self.twin_of[variable.name] = (
                    self._set(variable, actions[index])
                    if index in actions
                    else self._follow(variable, index in worlds.informed)
                )
                if variable.provenance.unseen and index not in actions:
                    _, unseen = combinations(network, Gap(index))
                    function = Deterministic(unseen.astype(np.int64))
                    flag = self._add(FLAG_STATES, self._imagined(variable.parents), function)
                    self.gaps[flag] = Gap(index)
        self.network = Network(self._variables.values())

    def _set(self, variable: Variable, action: Action) -> str:
        chances = np.eye(1, len(variable.states), action)[0] if isinstance(action, int) else action
        return self._add(variable.states, (), Table(chances))

    def _follow(self, variable: Variable, is_informed: bool) -> str:
        match variable.distribution:
            case NoisyMax() as noisy if is_informed:
                return self._follow_noisy(variable, noisy)
            case Table(table) if is_informed and not _is_certain(table).all():
                return self._couple(variable, table, _no_mechanism(variable.name))
        return self._add(variable.states, self._imagined(variable.parents), variable.distribution)

    def _follow_noisy(self, variable: Variable, noisy: NoisyMax) -> str:
        """Each changed cause proposes a state in each world. The others share one proposal."""
        causes = dict(zip(variable.parents, noisy.effects, strict=True))
        kept = {name: effect for name, effect in causes.items() if name not in self.twin_of}
        shared = self._add(
            variable.states, list(kept), replace(noisy, effects=tuple(kept.values()))
        )
        actual, imagined = [shared], [shared]
        for name, effect in causes.items():
            if name not in kept:
                actual.append(proposal := self._add(variable.states, [name], Table(effect)))
                reason = _two_strengths(variable.name, name)
                imagined.append(self._couple(self._variables[proposal], effect, reason))
        itself = np.eye(len(variable.states))
        no_leak = itself[-1 if noisy.strongest_first else 0]
        strongest = replace(noisy, effects=(itself,) * len(actual), leak=no_leak)
        self._variables[variable.name] = replace(
            self._variables[variable.name], parents=tuple(actual), distribution=strongest
        )
        return self._add(variable.states, imagined, strongest)

    def _couple(self, variable: Variable, table: Floats, reason: str) -> str:
        """A twin with axes (*parents, *their twins, variable, twin)."""
        *sizes, width = table.shape
        changed = [axis for axis, name in enumerate(variable.parents) if name in self.twin_of]
        shape = (*sizes, *(sizes[axis] for axis in changed))
        self._room -= prod(shape) * width**2
        if self._room < 0 or len(shape) > _MOST_AXES:
            raise NotIdentifiableError(reason)
        grid = np.indices(shape, sparse=True)
        actual, twins = grid[: len(sizes)], dict(zip(changed, grid[len(sizes) :], strict=True))
        imagined = tuple(twins.get(axis, states) for axis, states in enumerate(actual))
        is_same = np.ones(shape, bool)
        for axis, states in twins.items():
            is_same &= actual[axis] == states
        parents = [*variable.parents, *(self.twin_of[variable.parents[axis]] for axis in changed)]
        is_certain = _is_certain(table)
        if (is_guess := ~(is_same | is_certain[actual] | is_certain[imagined])).any():
            flag = self._add(
                ("known", "guessed"), parents, Deterministic(is_guess.astype(np.int64))
            )
            self.flags[flag] = reason
        coupling = np.where(is_same[..., None, None], np.eye(width), table[imagined][..., None, :])
        return self._add(variable.states, [*parents, variable.name], Table(coupling))

    def _imagined(self, names: Sequence[str]) -> list[str]:
        return [self.twin_of.get(name, name) for name in names]

    def _add(self, states: tuple[str, ...], parents: Sequence[str], how: Distribution) -> str:
        name = next(self._names)
        self._variables[name] = Variable(name, states, tuple(parents), how)
        return name


def _is_certain(table: Floats) -> NDArray[np.bool_]:
    return np.asarray(np.count_nonzero(table, axis=-1) == 1)


def _no_mechanism(name: str) -> str:
    return (
        f"the table of {quote(name)} does not determine this counterfactual: it says how often "
        "each state occurs, but not how one case would have gone under other causes. Make it "
        "deterministic, with its chance as a parent of its own, or noisy-OR; or ask posterior "
        "with do= for the effect on a new case"
    )


def _two_strengths(name: str, cause: str) -> str:
    return (
        f"the noisy variable {quote(name)} does not determine this counterfactual: {quote(cause)} "
        "acts by chance in two of its states, and nothing says whether it succeeds in the same "
        "cases. Make it deterministic, with its chance as a parent of its own"
    )
