"""Steps with continuous readings, as steps of the discrete variables alone."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from beliefd.errors import ImpossibleEvidenceError, QueryTooLargeError
from beliefd_server.engine import Engine, MixedEngine
from beliefd_server.engine.continuous.case import outweighed_error
from beliefd_server.engine.continuous.groups import Group
from beliefd_server.engine.continuous.regressions import Regressions
from beliefd_server.engine.continuous.rows import (
    Forced,
    LoweredRows,
    RowEvidence,
    bytes_per_row,
    fits_rows,
)
from beliefd_server.engine.model.compiled import Model
from beliefd_server.engine.routing import Purpose
from beliefd_server.engine.sequence.forward import Posteriors
from beliefd_server.engine.sequence.steps import Steps
from beliefd_server.network.quoting import listing
from beliefd_server.network.static import require_dynamic
from beliefd_server.network.types import CONTINUOUS
from beliefd_server.resources.job import Job


class Lowered:
    """What to give the discrete passes. Without continuous variables, just what was given."""

    def __init__(
        self, engine: Engine, steps: Steps, targets: Sequence[int], rows: LoweredRows | None = None
    ) -> None:
        self._engine, self._asked, self._rows = engine, targets, rows
        self.steps = with_likelihoods(steps, rows) if rows else steps
        self.targets = list(rows.discrete_targets(targets) if rows else targets)

    def model(self, purpose: Purpose = Purpose.SUMS) -> Model:
        model = self._engine.discrete_part(purpose)
        return self._rows.model(model) if self._rows else model

    def complete(self, blocks: Iterable[Posteriors]) -> Iterator[Posteriors]:
        """From those of `targets`, the posteriors that were asked for."""
        done = 0
        for probabilities, log_evidence in blocks:
            if self._rows:
                probabilities = self._rows.complete(self._asked, probabilities, done)
            yield Posteriors(probabilities, log_evidence)
            done += len(log_evidence)


@contextmanager
def lower(engine: Engine, steps: Steps, targets: Sequence[int], job: Job) -> Iterator[Lowered]:
    """Holds the memory of the steps until left."""
    require_dynamic(engine.network, CONTINUOUS)
    if not (isinstance(engine, MixedEngine) and len(steps)):
        with job.hold(steps.nbytes):
            yield Lowered(engine, steps, targets)
        return
    evidence = evidence_of(steps).forcing(engine.discrete_part().forced, engine.forced)
    groups = groups_of(engine.regressions, evidence, targets)
    with job.hold(steps.nbytes + len(steps) * bytes_per_row(groups)):
        rows = LoweredRows(engine.regressions, groups, evidence, job)
        try:
            yield Lowered(engine, steps, targets, rows)
        except ImpossibleEvidenceError:
            if rows.outweighed:
                raise outweighed_error(engine.network, rows.outweighed) from None
            raise


def evidence_of(steps: Steps) -> RowEvidence:
    return RowEvidence(steps.variables.tolist(), steps.codes, steps.log_likelihoods, steps.readings)


def groups_of(model: Regressions, evidence: Forced, targets: Sequence[int]) -> list[Group]:
    for group in (groups := evidence.groups(model, targets)):
        if not fits_rows(group):
            names = listing([model.network.variables[index].name for index in group.scope])
            raise QueryTooLargeError(
                f"the readings of one step depend on {group.components:,} joint states of {names}, "
                "too many for a sequence; observe some of these at every step"
            )
    return groups


def with_likelihoods(steps: Steps, rows: LoweredRows) -> Steps:
    """The densities of the readings are one dense array of uncertain findings."""
    return replace(
        steps,
        variables=np.array(rows.evidence.variables, np.int64),
        codes=rows.evidence.codes,
        log_likelihoods=rows.evidence.log_likelihoods,
        log_floor=steps.log_floor + rows.log_floor,
        log_scales=steps.log_scales + rows.log_scales,
        readings={},
    )
