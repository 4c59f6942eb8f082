"""Questions about a dynamic network over time."""

from __future__ import annotations

from functools import partial
from numbers import Integral
from typing import TYPE_CHECKING

from beliefd.calls.operation import Mode, ModelCaller, operation
from beliefd.calls.streaming import Progress, answer_rows, blanks_unknown
from beliefd.encoding.arguments import Names, key_column, names, whole_number
from beliefd.encoding.evidence import Evidence, add_findings
from beliefd.errors import InvalidQueryError
from beliefd.v1 import sequences_pb2 as pb

if TYPE_CHECKING:
    from beliefd.encoding.rows.source import Rows, RowSource
    from beliefd.results.sequences import Beliefs, BestPath, FilteredBeliefs, SampledSequences

_TOKEN_PIECE = 2**19


class SequenceQueries(ModelCaller[Mode]):
    """Steps are a data frame, a dict of columns, a list of dicts, or a CSV or Parquet file's path.

    None and NaN are blanks. A target's own column is evidence. `do` holds at every step.
    `by` names a column that tells which sequence each row is in; answers keep the rows' order.
    `ignore` leaves columns out, and `unknown` is as in a batch.
    """

    @operation
    async def filter(
        self,
        targets: Names | None,
        steps: Rows,
        *,
        by: str | None = None,
        ignore: Names | None = None,
        resume: str | None = None,
        do: Evidence | None = None,
        unknown: str = "error",
        encoding: str | None = None,
        progress: Progress | None = None,
        timeout: float | None = None,
    ) -> FilteredBeliefs:
        """P(target at each step | the evidence up to it). Empty steps predict.

        With the `resume` of an earlier answer, the steps follow those of that call. With `by`,
        each sequence goes on from its own belief, and a new one starts at step 0.
        """
        from beliefd.results.sequences import FilteredBeliefs  # numpy is slow to import

        asked = names(targets)
        reading = _reading(by, ignore, unknown)
        requests = [pb.FilterRequest(resume=piece) for piece in _token_pieces(resume)]
        requests[0].MergeFrom(
            pb.FilterRequest(model=self.reference, targets=asked, reading=reading)
        )
        add_findings(requests[0].do, do)
        *leading, query = requests
        allocate = partial(FilteredBeliefs, asked)
        source = _source(steps, reading, encoding)
        return await answer_rows(
            self._link, query, source, allocate, progress, timeout, leading=leading
        )

    @operation
    async def smooth(
        self,
        targets: Names | None,
        steps: Rows,
        *,
        by: str | None = None,
        ignore: Names | None = None,
        do: Evidence | None = None,
        unknown: str = "error",
        encoding: str | None = None,
        progress: Progress | None = None,
        timeout: float | None = None,
    ) -> Beliefs:
        """P(target at each step | all the evidence, the later too)."""
        from beliefd.results.sequences import Beliefs

        asked = names(targets)
        query = pb.SmoothRequest(
            model=self.reference, targets=asked, reading=_reading(by, ignore, unknown)
        )
        add_findings(query.do, do)
        allocate = partial(Beliefs, asked)
        source = _source(steps, query.reading, encoding)
        return await answer_rows(self._link, query, source, allocate, progress, timeout)

    @operation
    async def most_likely_path(
        self,
        steps: Rows,
        *,
        over: Names | None = None,
        by: str | None = None,
        ignore: Names | None = None,
        do: Evidence | None = None,
        unknown: str = "error",
        encoding: str | None = None,
        progress: Progress | None = None,
        timeout: float | None = None,
    ) -> BestPath:
        """The most probable states of every variable at all steps together (Viterbi).

        With `over`, of those variables alone; the others are summed out.
        """
        from beliefd.results.sequences import BestPath

        asked = names(over)
        query = pb.MostLikelyPathRequest(
            model=self.reference, over=asked, reading=_reading(by, ignore, unknown)
        )
        add_findings(query.do, do)
        allocate = partial(BestPath, asked)
        source = _source(steps, query.reading, encoding)
        return await answer_rows(self._link, query, source, allocate, progress, timeout)

    @operation
    async def sample_sequences(
        self,
        count: int,
        steps: int | Rows,
        *,
        seed: int | None = None,
        ignore: Names | None = None,
        do: Evidence | None = None,
        encoding: str | None = None,
        progress: Progress | None = None,
        timeout: float | None = None,
    ) -> SampledSequences:
        """Exact, independent draws. `steps` is their length, or evidence that they agree with."""
        from beliefd.encoding.rows.tables import Table
        from beliefd.results.sequences import DrawnSteps, SampledSequences

        query = pb.SampleSequencesRequest(
            model=self.reference,
            count=whole_number("count", count, 1),
            seed=None if seed is None else whole_number("seed", seed, 0, bits=64),
            reading=_reading(None, ignore, "error"),
        )
        count = query.count  # the caller's may be a float, such as 1e3
        add_findings(query.do, do)
        if isinstance(steps, Integral):
            steps = Table({}, whole_number("steps", steps, 1))
        allocate = partial(DrawnSteps, [])
        source = _source(steps, query.reading, encoding)
        drawn = await answer_rows(
            self._link, query, source, allocate, progress, timeout, answers_per_row=count
        )
        return SampledSequences(drawn, count)


def _reading(by: str | None, ignore: Names | None, unknown: str) -> pb.StepReading:
    return pb.StepReading(
        by=key_column(by), ignore=names(ignore), blank_unknown=blanks_unknown(unknown)
    )


def _source(steps: Rows, reading: pb.StepReading, encoding: str | None) -> RowSource:
    from beliefd.encoding.rows.source import RowSource  # numpy is slow to import

    return RowSource(steps, encoding, keys=[reading.by, *reading.ignore])


def _token_pieces(token: str | None) -> list[str]:
    """The token without outer whitespace, in one piece or more: it may outgrow a message."""
    if token is None:
        return [""]
    if not (isinstance(token, str) and (token := token.strip()) and token.isascii()):
        raise InvalidQueryError(
            "the resume token is damaged: it is the text in the `resume` of a filter's answer"
        )
    return [token[at : at + _TOKEN_PIECE] for at in range(0, len(token), _TOKEN_PIECE)]
