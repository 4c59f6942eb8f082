"""Learning a dynamic model from sequences."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from beliefd.calls.handle import Model, ModelSource, reference_of
from beliefd.calls.operation import Mode, operation
from beliefd.calls.streaming import OnProgress, final_response
from beliefd.encoding import learning as build
from beliefd.encoding.arguments import Names, key_column, names, optional_count
from beliefd.encoding.learning import Blanks, Weights
from beliefd.errors import InvalidQueryError
from beliefd.results.learning import Fit
from beliefd.v1 import sequences_pb2 as pb

if TYPE_CHECKING:
    from beliefd.encoding.rows.source import Rows, RowSource


class SequenceLearningCalls(ModelSource[Mode]):
    @operation
    async def learn_sequences(
        self,
        id: str,
        sequences: Iterable[Rows] | Rows,
        *,
        like: str | Model[Any],
        by: str | None = None,
        fixed: Names | None = None,
        keep_zeros: bool = False,
        blanks: Blanks | None = None,
        ignore: Names | None = None,
        weights: Weights | None = None,
        encoding: str | None = None,
        pseudo_count: float | None = None,
        restarts: int | None = None,
        seed: int = 0,
        tolerance: float | None = None,
        max_iterations: int | None = None,
        label: str | None = None,
        progress: OnProgress | None = None,
        timeout: float | None = None,
    ) -> Fit[Model[Mode]]:
        """Estimates a dynamic model's tables by Baum-Welch, and registers the result.

        A variable with no column is hidden. The other arguments are those of `learn_parameters`.

        Args:
            sequences: A list of them, each in any form that steps take; or one table.
            like: A registered dynamic model. Its graph and states stay, and EM starts from it.
            by: The column that tells which sequence each row of one table belongs to.
            fixed: Variables whose tables and transitions stay as they are in `like`.
            keep_zeros: What is impossible in `like` stays so, as in a left-to-right model.
            weights: How often each sequence counts: a column's name, or a number for each sequence
                of a list, or for each row of one table.
        """
        from beliefd.encoding.rows.source import RowSource  # numpy is slow to import

        key, reading = key_column(by), build.reading(None, None, blanks, ignore, weights)
        source = partial(RowSource, encoding=encoding, keys=[key or "", *reading.ignore])
        sources = _sources(sequences, source, weights, is_one_table=by is not None)
        first = pb.LearnSequencesRequest(
            destination=build.destination(id, label),
            like=reference_of(like),
            tables=len(sources),
            by=key,
            reading=reading,
            fixed=names(fixed),
            keep_zeros=bool(keep_zeros),
            restarts=optional_count("restarts", restarts),
            estimation=build.estimation(pseudo_count, seed, tolerance, max_iterations),
        )

        def requests() -> Iterator[pb.LearnSequencesRequest]:
            for number, each in enumerate(sources):
                yield from each.requests(pb.LearnSequencesRequest() if number else first)

        response = await final_response(self._link, type(first), requests, progress, timeout)
        return Fit(response.fit, self._registered(response.fit.registration))


def _sources(
    sequences: Any, source: Callable[..., RowSource], weights: Weights | None, is_one_table: bool
) -> list[RowSource]:
    from beliefd.results.sequences import SampledSequences  # numpy is slow to import

    if is_one_table or not isinstance(sequences, list | tuple | Iterator | SampledSequences):
        return [source(sequences, weights=weights)]
    sequences, sources = list(sequences), []
    each: Any = [None] * len(sequences) if weights is None or isinstance(weights, str) else weights
    if len(each := list(each) if isinstance(each, Iterable) else []) != len(sequences):
        raise InvalidQueryError(
            f"weights needs a number for each of the {len(sequences):,} sequences"
        )
    for number, (steps, weight) in enumerate(zip(sequences, each, strict=True)):
        try:
            sources.append(source(steps, weights=weight))
        except InvalidQueryError as error:
            raise InvalidQueryError(f"in a list of sequences, number {number}: {error}") from None
    if not sources:
        raise InvalidQueryError("there is no sequence to learn from")
    return sources
