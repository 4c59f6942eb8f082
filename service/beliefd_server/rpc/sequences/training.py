"""Reading a set of sequences from a stream of tables."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from beliefd.errors import DeadlineExceededError, InvalidQueryError
from beliefd.v1 import rows_pb2
from beliefd_server.data.columns import Column
from beliefd_server.data.matching import ColumnMatcher
from beliefd_server.jit.arrays import Integers
from beliefd_server.network import Network
from beliefd_server.network.names import match_name
from beliefd_server.network.quoting import listing, quote
from beliefd_server.resources.job import Job
from beliefd_server.rpc.codecs.rows import Block, join_blocks, read_all
from beliefd_server.temporal.baum_welch import Sequences
from beliefd_server.temporal.reading import Timeline, read_steps


def read_sequences(
    pieces: Iterable[rows_pb2.Rows], tables: int, by: str, network: Network, job: Job
) -> tuple[Sequences, list[str]]:
    """The sequences end to end, and what the caller may not have meant."""
    lengths: list[int] = []
    names: list[str] = []

    def blocks() -> Iterator[Block]:
        count = 0
        for count, table in enumerate(_tables(iter(pieces)), 1):
            block = read_all(table, job, network, keep_gaps=not by)
            block, own = _sort_by(block, by) if by else (block, [(str(count - 1), block.rows)])
            names.extend(name for name, length in own if length)
            lengths.extend(length for _, length in own if length)
            yield block
        if count < tables:
            raise DeadlineExceededError("the stream ended before its last table")
        if count > tables:
            raise InvalidQueryError(f"the request announces {tables:,} tables, but has {count:,}")

    whole = join_blocks(blocks(), job)
    if not whole.rows:
        raise InvalidQueryError("there is no step to learn from")
    matcher = ColumnMatcher(network)
    columns = matcher.match(whole.columns)
    matcher.require_evidence("Head each column with its variable's name")
    starts = np.zeros(whole.rows, np.bool_)
    starts[np.cumsum(lengths) - lengths] = True
    timeline = Timeline(starts, sequences=names)
    steps = read_steps(network, columns, timeline, job)
    if not len(steps.variables):
        raise InvalidQueryError("every step is blank, so there is nothing to learn from")
    return Sequences(steps, timeline, tuple(matcher.ignored)), []


def _tables(pieces: Iterator[rows_pb2.Rows]) -> Iterator[Iterator[rows_pb2.Rows]]:
    def through_last(first: rows_pb2.Rows) -> Iterator[rows_pb2.Rows]:
        for piece in chain([first], pieces):
            yield piece
            if not piece.more:
                return

    return map(through_last, pieces)


def _sort_by(block: Block, by: str) -> tuple[Block, list[tuple[str, int]]]:
    """The other columns with each sequence's rows together, and each one's name and length."""
    positions = {column.name: at for at, column in enumerate(block.columns)}
    if (at := match_name(positions, by)) is None:
        raise InvalidQueryError(f"by= names {quote(by)}, but the columns are {listing(positions)}")
    key = block.columns[at]
    if not key.codes.all():
        raise InvalidQueryError(
            f"row {key.codes.argmin() + 1:,} has no {quote(key.name)}, so it is in no sequence"
        )
    order = np.argsort(key.codes, kind="stable")
    others = [_take(column, order) for column in block.columns if column is not key]
    lengths = np.bincount(key.codes, minlength=len(key.values) + 1)[1:].tolist()
    return Block(block.rows, others), list(zip(map(quote, key.values), lengths, strict=True))


def _take(column: Column, rows: Integers) -> Column:
    return replace(column, codes=column.codes[rows])
