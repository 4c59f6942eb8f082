"""Noisy-MAX, of which noisy-OR is the case of two states."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any, Self

import numpy as np

from beliefd_server.network.distributions.base import Distribution, Probabilities, RowLabel
from beliefd_server.network.quoting import quote
from beliefd_server.network.validation import VariableError, check_shape


class Effects(Sequence[Probabilities]):
    """Each parent's rows, in one array: a network may have a million effects, all tiny."""

    def __init__(self, rows: Probabilities, sizes: Sequence[int]) -> None:
        self.rows, self.sizes = rows, tuple(sizes)

    def __len__(self) -> int:
        return len(self.sizes)

    def __iter__(self) -> Iterator[Probabilities]:
        return (self.rows[start:end] for start, end in pairwise(accumulate(self.sizes, initial=0)))

    def __getitem__(self, position: Any) -> Any:
        return tuple(self)[position]


@dataclass(frozen=True, eq=False)
class NoisyMax(Distribution):
    """Each parent, and a leak, proposes a state independently; the strongest proposal wins."""

    kind = "noisy-max"

    effects: Sequence[Probabilities]
    """For each parent, P(proposal | parent), with axes (parent, variable)."""
    leak: Probabilities
    """P(proposal) of the causes that the model leaves out."""
    strongest_first: bool = False
    """Whether the states run from strongest to absent, rather than from absent to strongest."""

    @property
    def stacked(self) -> Effects:
        """The effects, as a network holds them."""
        if isinstance(self.effects, Effects):
            return self.effects
        rows = np.concatenate([np.empty((0, len(self.leak))), *self.effects])
        return Effects(rows, list(map(len, self.effects)))

    def check(self, name: str, parents: Sequence[str], shape: tuple[int, ...]) -> None:
        *sizes, width = shape
        check_effect_count(name, len(sizes), len(self.effects))
        effects = self.effects
        if not (isinstance(effects, Effects) and (*effects.sizes, effects.rows.shape[1]) == shape):
            for parent, size, effect in zip(parents, sizes, effects, strict=True):
                if effect.shape != (size, width):
                    check_shape(name, f"effect of {quote(parent)}", effect.shape, (size, width))
        check_shape(name, "leak", self.leak.shape, (width,))

    def adopt(self, normalised: Iterator[Probabilities]) -> Self:
        effects = Effects(next(normalised), self.stacked.sizes)
        return type(self)(effects, next(normalised), self.strongest_first)

    def free_parameters(self) -> int:
        """One row for the leak, and one for each state of a parent that can have an effect."""
        absent = -1 if self.strongest_first else 0
        rows = 1 + int(np.count_nonzero(self.stacked.rows[:, absent] < 1))
        return rows * (len(self.leak) - 1)

    def expand(self, shape: tuple[int, ...]) -> Probabilities:
        """Takes in one parent at a time. Nothing is subtracted, so tiny entries stay exact."""
        weakest_first = slice(None, None, -1 if self.strongest_first else 1)
        rows = self.leak[None, weakest_first]
        for effect in self.effects:
            so_far, proposed = rows[:, None, :], effect[None, :, weakest_first]
            weaker_so_far = np.zeros_like(so_far)
            np.cumsum(so_far[..., :-1], axis=-1, out=weaker_so_far[..., 1:])
            combined = so_far * proposed.cumsum(axis=-1) + weaker_so_far * proposed
            rows = combined.reshape(-1, len(self.leak))
        return np.ascontiguousarray(rows[:, weakest_first]).reshape(shape)

    def reverse_states(self, axes: tuple[int, ...], width: int) -> Self:
        is_reversed = len(self.effects) in axes
        step = -1 if is_reversed else 1
        effects = tuple(
            effect[:: -1 if parent in axes else 1, ::step]
            for parent, effect in enumerate(self.effects)
        )
        return type(self)(effects, self.leak[::step], self.strongest_first != is_reversed)

    def probability_arrays(self) -> tuple[Probabilities, ...]:
        return self.stacked.rows, self.leak

    def row_labels(self, parents: Sequence[str]) -> list[RowLabel]:
        return [*(RowLabel([parent]) for parent in parents), RowLabel([], " of its leak")]

    def options(self) -> dict[str, object]:
        return {"strongest_first": True} if self.strongest_first else {}


def check_effect_count(name: str, parents: int, effects: int) -> None:
    if effects != parents:
        raise VariableError(name, f"it has {parents} parents but {effects} effects")
