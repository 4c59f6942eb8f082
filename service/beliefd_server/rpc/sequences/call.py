"""What the calls about one sequence share: its columns coming in, and blocks of steps going out."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from beliefd.encoding.arrays import pack_codes, pack_doubles
from beliefd.v1 import evidence_pb2, rows_pb2
from beliefd.v1.batch_pb2 import BatchProgress
from beliefd_server.data.columns import Column
from beliefd_server.data.matching import ColumnMatcher
from beliefd_server.engine.sequence.forward import Posteriors
from beliefd_server.engine.sequence.steps import Steps
from beliefd_server.registry import LoadedModel
from beliefd_server.resources.job import Job
from beliefd_server.rpc.codecs.messages import (
    domains,
    engine_for,
    find_targets,
    read_targets,
    version_of,
)
from beliefd_server.rpc.codecs.rows import Block, read_all, read_blocks
from beliefd_server.temporal.queries import States
from beliefd_server.temporal.reading import Timeline, read_steps


class SequenceCall:
    def __init__(
        self,
        loaded: LoadedModel,
        do: Sequence[evidence_pb2.Finding],
        asked: Sequence[str],
        job: Job,
    ) -> None:
        self.loaded, self._network, self._job = loaded, loaded.network, job
        self.engine = engine_for(loaded, do)
        self.model = self.engine.dynamic_model()
        self.answered = find_targets(loaded.network, read_targets(asked))
        self.total_rows = 0
        """The steps of the answer, where the caller cannot know them."""
        self._most_states = max(len(self._network.variables[at].states) for at in self.answered)
        self._matcher = ColumnMatcher(loaded.network, self.model.forced)
        self._news = BatchProgress(
            model=version_of(loaded), variables=domains(loaded.network, self.answered)
        )

    def read_pieces(
        self, pieces: Iterable[rows_pb2.Rows]
    ) -> Iterator[tuple[dict[int, Column], int]]:
        """Each piece's evidence by variable, and its number of steps."""
        for block in read_blocks(pieces, self._job, self._network, keep_gaps=True):
            yield self._match(block), block.rows

    def read_whole(self, pieces: Iterable[rows_pb2.Rows]) -> Steps:
        block = read_all(pieces, self._job, self._network, keep_gaps=True)
        return read_steps(self._network, self._match(block), Timeline.single(block.rows), self._job)

    def progress(self, steps: int) -> BatchProgress:
        """Of the next response, with all that the caller has not been told yet."""
        progress, self._news = self._news, BatchProgress()
        progress.rows, progress.total_rows = steps, self.total_rows
        progress.ignored.extend(self._matcher.ignored)
        self._matcher.ignored.clear()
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

    def _match(self, block: Block) -> dict[int, Column]:
        """A block without columns asks for a prediction. One with columns must name a variable."""
        self.total_rows = block.rows if block.is_file else 0
        columns = self._matcher.match(block.columns)
        if block.columns:
            self._matcher.require_evidence("To predict, give steps without columns")
        return columns
