"""Refusing the steps at which `do` leads to a combination of causes that no data showed."""

from collections.abc import Iterable

import numpy as np

from beliefd.errors import NotIdentifiableError
from beliefd_server.analysis.causal.effects import Exposure
from beliefd_server.analysis.causal.positivity import NEGLIGIBLE, unseen_error
from beliefd_server.engine.sequence.forward import Posteriors
from beliefd_server.temporal.reading import Timeline


def require_seen(exposure: Exposure, blocks: Iterable[Posteriors], timeline: Timeline) -> None:
    """`blocks` are the posteriors of its flags."""
    done = 0
    for block in blocks:
        for row, flag in np.argwhere(block.probabilities[:, 1::2] > NEGLIGIBLE)[:1].tolist():
            error = unseen_error(exposure.engine.network, exposure.gaps[flag])
            raise NotIdentifiableError(f"{timeline.name(done + row)}: {error}")
        done += len(block.probabilities)
