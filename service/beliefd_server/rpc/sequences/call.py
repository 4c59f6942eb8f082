"""What the calls about sequences share: their columns coming in, and blocks of steps going out."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np
from numpy.typing import NDArray

from beliefd.encoding.arrays import pack_codes, pack_doubles
from beliefd.v1 import evidence_pb2, rows_pb2
from beliefd.v1.batch_pb2 import BatchProgress
from beliefd.v1.sequences_pb2 import StepReading
from beliefd_server.analysis.causal.effects import Exposure
from beliefd_server.data.columns import Column
from beliefd_server.engine.sequence.forward import Posteriors
from beliefd_server.engine.sequence.steps import Steps
from beliefd_server.jit.arrays import Integers
from beliefd_server.network.static import require_dynamic
from beliefd_server.network.types import CONTINUOUS
from beliefd_server.registry import LoadedModel
from beliefd_server.resources.job import Job
from beliefd_server.rpc.codecs.messages import (
    domains,
    find_targets,
    intervene,
    read_targets,
    version_of,
)
from beliefd_server.rpc.codecs.rows import read_all, read_blocks, report_blanked
from beliefd_server.rpc.sequences.columns import StepColumns
from beliefd_server.rpc.sequences.positivity import UnseenShares
from beliefd_server.temporal.filtering import Filter
from beliefd_server.temporal.queries import States, smooth
from beliefd_server.temporal.reading import Timeline, read_matrix, steps_of

_ROWS_WORTH_SAVING = 2**12
"""After a piece this long, the caller hears at once which columns it need not send."""


class SequenceCall:
    def __init__(
        self,
        loaded: LoadedModel,
        do: Sequence[evidence_pb2.Finding],
        asked: Sequence[str],
        reading: StepReading,
        job: Job,
        *,
        only_states: bool = False,
    ) -> None:
        """With `only_states`, asking for every variable means every discrete one."""
        require_dynamic(loaded.network, CONTINUOUS)
        self.loaded, self._network, self._job = loaded, loaded.network, job
        self.engine, self._effects = intervene(loaded, do, job)
        self.model = self.engine.discrete_part()
        self.answered = find_targets(loaded.network, read_targets(asked))
        if only_states and not asked:
            self.answered = [at for at in self.answered if loaded.network.variables[at].states]
        self.total_rows = 0
        """The steps of the answer, where the caller cannot know them."""
        self._most_states = max(len(self._network.variables[at].states) for at in self.answered)
        by, self._lenient = reading.by if reading.HasField("by") else None, reading.blank_unknown
        self._columns = StepColumns(loaded.network, by, reading.ignore[:], self.engine.actions)
        self._news = BatchProgress(
            model=version_of(loaded), variables=domains(loaded.network, self.answered)
        )
        self._order: Integers | None = None
        """The row of each step that the engine has, if they were sorted by sequence."""
        self._numbers: Integers | None = None
        """Of the steps still to be answered, if there are several sequences."""
        self._blanked: dict[int, NDArray[np.intp]] = {}
        self._read = self._sent = 0
        self._unseen = UnseenShares(
            {*self.model.interface.variables.tolist()} - {*self.engine.actions}
        )

    def read_pieces(
        self, pieces: Iterable[rows_pb2.Rows], tracker: Filter
    ) -> Iterator[tuple[Steps, Timeline]]:
        """Each piece's steps, in the rows' order."""
        for block in read_blocks(pieces, self._job, self._network, **self._columns.file_options):
            self.total_rows = block.rows if block.is_file else 0
            evidence, groups = self._columns.divide(block, self._read)
            if block.rows >= _ROWS_WORTH_SAVING:
                self._news.ignored.extend(self._columns.take_ignored(is_last=False))
            timeline = tracker.place(block.rows, groups)
            steps = self._read_steps(evidence, timeline)
            # The resume token holds a belief about the interface, so that is asked for too.
            if exposure := self._check_effects(steps, *self.model.interface.variables):
                flags = Filter(exposure.engine, exposure.flags, tracker.checkpoint, self._job)
                self._require_seen(exposure, flags.advance(steps, timeline), steps, timeline)
            yield steps, timeline

    def read_whole(self, pieces: Iterable[rows_pb2.Rows]) -> tuple[Steps, Timeline]:
        """The sequences end to end. Pass their answers through `in_row_order`."""
        block = read_all(pieces, self._job, self._network, **self._columns.file_options)
        self.total_rows = block.rows if block.is_file else 0
        evidence, groups = self._columns.divide(block)
        self._news.ignored.extend(self._columns.take_ignored())
        timeline = Timeline.of(groups) if groups else Timeline.single(block.rows)
        steps = self._read_steps(evidence, timeline)
        if groups:
            self._order = groups.order()
            steps, timeline = steps.take(self._order), timeline.take(self._order)
        if (exposure := self._check_effects(steps)) and len(steps):
            flags = smooth(exposure.engine, steps, exposure.flags, self._job, timeline)
            self._require_seen(exposure, flags, steps, timeline)
        return steps, timeline

    def in_row_order(
        self, blocks: Iterable[Sequence[NDArray[Any]]]
    ) -> Iterator[Sequence[NDArray[Any]]]:
        """Blocks of arrays that have a line for each step."""
        if (order := self._order) is None:
            yield from blocks
            return
        wholes: list[NDArray[Any]] = []
        done, longest = 0, 1
        with ExitStack() as holds:
            for block in blocks:
                if not wholes:
                    size = len(order) * sum(each[0].nbytes for each in block)
                    holds.enter_context(self._job.hold(size))
                    wholes = [np.empty((len(order), *each.shape[1:]), each.dtype) for each in block]
                for whole, part in zip(wholes, block, strict=True):
                    whole[order[done : done + len(part)]] = part
                done, longest = done + len(block[0]), max(longest, len(block[0]))
            for start in range(0, done, longest):
                yield [whole[start : start + longest] for whole in wholes]

    def progress(self, steps: int) -> BatchProgress:
        """Of the next response, with all that the caller has not been told yet. 0 ends the call."""
        progress, self._news = self._news, BatchProgress()
        progress.rows, progress.total_rows = steps, self.total_rows
        if not steps:
            progress.ignored.extend(self._columns.take_ignored())
        if self._numbers is not None:
            numbers, self._numbers = np.split(self._numbers, [steps])
            progress.steps = numbers.astype("<i8").tobytes()
        own = self._sent, self._sent + steps
        blanked = {at: rows[slice(*rows.searchsorted(own))] for at, rows in self._blanked.items()}
        report_blanked(progress, self._network, blanked, 0)
        self._sent += steps
        return progress

    def posteriors(self, block: Posteriors) -> dict[str, Any]:
        """A response's fields."""
        return {
            "progress": self.progress(len(block.log_evidence)),
            "probabilities": pack_doubles(block.probabilities),
            "step_log_evidence": pack_doubles(block.log_evidence),
        }

    def states(self, block: States) -> dict[str, Any]:
        """A response's fields."""
        codes = pack_codes(block + 1, self._most_states)
        return {"progress": self.progress(len(block)), "codes": codes}

    def _check_effects(self, steps: Steps, *others: int) -> Exposure | None:
        """Returns what is left to check, step by step."""
        variables = list(map(int, [*self.answered, *steps.observed, *others]))
        self._effects.require_together(variables)
        return self._effects.exposure(variables)

    def _require_seen(
        self, exposure: Exposure, flags: Iterable[Posteriors], steps: Steps, timeline: Timeline
    ) -> None:
        belief = self._effects.exposure([*self._unseen.remembered.tolist(), *steps.observed])
        self._unseen.require_negligible(
            exposure, belief.gaps if belief else (), flags, steps, timeline
        )

    def _read_steps(self, evidence: dict[int, Column], timeline: Timeline) -> Steps:
        matrix = read_matrix(self._network, evidence, timeline, self._job, lenient=self._lenient)
        self._blanked = {index: rows + self._read for index, rows in matrix.blanked.items()}
        self._numbers = timeline.numbers if timeline.groups else None
        self._read += len(timeline.numbers)
        return steps_of(matrix, timeline)
