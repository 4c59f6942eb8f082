"""Refusing the steps at which `do` leads to combinations of causes that no data showed."""

from collections.abc import Collection, Iterable

import numpy as np
from numpy.typing import NDArray

from beliefd.errors import NotIdentifiableError
from beliefd_server.analysis.causal.effects import Exposure
from beliefd_server.analysis.causal.positivity import NEGLIGIBLE, unseen_error
from beliefd_server.engine.sequence.forward import Posteriors
from beliefd_server.engine.sequence.steps import Steps
from beliefd_server.jit.arrays import Floats, Integers
from beliefd_server.network.causal.graph import Gap
from beliefd_server.temporal.reading import Timeline

_ONLY_FIRST_STEPS = "Only first steps teach that table; filter can also act later, with resume="


class UnseenShares:
    """The share of cases that have passed through an unseen row, in each sequence of one call.

    A gap that bears on the belief state adds to it at every step, until a step shows all of the
    `remembered` variables. Any other gap counts for its own step alone.
    """

    def __init__(self, remembered: Collection[int]) -> None:
        self.remembered = np.array(sorted(remembered), np.int64)
        self._carried = np.zeros(0)
        """By sequence."""

    def require_negligible(
        self,
        exposure: Exposure,
        lasting: Collection[Gap],
        blocks: Iterable[Posteriors],
        steps: Steps,
        timeline: Timeline,
    ) -> None:
        """`blocks` are the posteriors of the exposure's flags, at these steps."""
        lasts, done = np.array([gap in lasting for gap in exposure.gaps]), 0
        for block in blocks:
            shares = block.probabilities[:, 1::2]
            rows = np.arange(done, done := done + len(shares))
            owners = timeline.groups.members[rows] if timeline.groups else np.zeros_like(rows)
            forgets = steps.codes_of(self.remembered, rows).min(axis=1, initial=0) >= 0
            totals = self._so_far(shares @ lasts, owners, forgets) + shares @ ~lasts
            for row in np.flatnonzero(totals > NEGLIGIBLE)[:1].tolist():
                network, gap = exposure.engine.network, exposure.gaps[shares[row].argmax()]
                is_first = gap.serves_step_0_alone(network)
                hint = _ONLY_FIRST_STEPS if is_first else "The fit's `unseen` lists them"
                error = unseen_error(network, gap)
                raise NotIdentifiableError(f"{timeline.name(rows[row])}: {error}. {hint}")

    def _so_far(self, shares: Floats, owners: Integers, forgets: NDArray[np.bool_]) -> Floats:
        """Running sums within each sequence, which start again after a step that `forgets`."""
        self._carried = np.pad(self._carried, (0, max(owners.max() + 1 - len(self._carried), 0)))
        order = np.argsort(owners, kind="stable")
        shares, owners, forgets = shares[order], owners[order], forgets[order]
        is_first = np.diff(owners, prepend=-1) != 0
        shares[is_first] += self._carried[owners[is_first]]
        starts = np.maximum.accumulate(np.arange(len(shares)) * (is_first | np.roll(forgets, 1)))
        sums = shares.cumsum()
        sums -= (sums - shares)[starts]
        is_last = np.roll(is_first, -1)
        self._carried[owners[is_last]] = (sums * ~forgets)[is_last]
        return np.asarray(sums[order.argsort()])
