"""Reading a stream of rows as coded columns."""

from collections.abc import Collection, Generator, Iterable, Mapping
from contextlib import ExitStack, closing
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from beliefd.encoding.arrays import get_doubles, unpack_codes
from beliefd.errors import InvalidQueryError, QueryTooLargeError
from beliefd.v1 import batch_pb2, rows_pb2
from beliefd_server import limits
from beliefd_server.data.columns import MAX_NUMERIC_STATES, Column, Value, concatenate, whole_as_int
from beliefd_server.data.selection import EVERY_COLUMN, Selection
from beliefd_server.data.uploads import read_upload
from beliefd_server.network import Network
from beliefd_server.network.quoting import quote
from beliefd_server.resources.job import Job
from beliefd_server.rpc.codecs.messages import check_limit, read_value
from beliefd_server.rpc.files import isolated, spool, write_file
from beliefd_server.rpc.streams import peek, whole

Model = Network | Mapping[str, Collection[str]] | None
"""What is known of the variables that columns stand for: a network, or just their states."""

_BYTES_PER_VALUE = 64  # a short text, and the pointer to it
_MIXED = "a stream of rows holds either columns or one file, not both"


class Block(NamedTuple):
    """Consecutive rows."""

    rows: int
    columns: list[Column]
    is_file: bool = False
    """Whether these are all of a file's rows."""
    more: bool = False
    """Whether the caller has announced more rows."""

    @property
    def nbytes(self) -> int:
        return sum(each.nbytes + _BYTES_PER_VALUE * len(each.values) for each in self.columns)


def read_blocks(
    pieces: Iterable[rows_pb2.Rows],
    job: Job,
    model: Model = None,
    *,
    keep_gaps: bool = False,
    selection: Selection = EVERY_COLUMN,
) -> Generator[Block, None, None]:
    """A block for each piece as it arrives, or one for a whole file. Always at least one.

    In a file, `NA` and `?` are blanks unless `model` has a state of that name, and with
    `keep_gaps` a row of empty cells always counts. A file's columns outside `selection` are blank.
    """
    if isinstance(model, Network) and model.other_types:
        continuous = [each.name for each in model.variables if each.is_continuous]
        selection = selection._replace(measured=[*continuous, *(selection.measured or ())])
    first, pieces = peek(whole(pieces, job))
    if first.HasField("file"):
        block = _read_file(
            pieces,
            job,
            model,
            keep_gaps=keep_gaps,
            encoding=first.file.encoding or None,
            selection=selection,
        )
        with job.hold(block.nbytes):
            yield block
        return
    rows = 0
    for piece in pieces:
        if piece.HasField("file"):
            raise InvalidQueryError(_MIXED)
        rows += piece.columns.count
        check_limit("rows", rows, limits.MAX_ROWS)
        yield _read_columns(piece.columns, selection)._replace(more=piece.more)


def read_all(
    pieces: Iterable[rows_pb2.Rows],
    job: Job,
    model: Model = None,
    *,
    keep_gaps: bool = False,
    selection: Selection = EVERY_COLUMN,
) -> Block:
    """All the rows as one block, unless they would not fit in the job's memory."""
    with closing(
        read_blocks(pieces, job, model, keep_gaps=keep_gaps, selection=selection)
    ) as blocks:
        return join_blocks(blocks, job)


def join_blocks(arriving: Iterable[Block], job: Job) -> Block:
    """A column that only some blocks have is blank in the others."""
    blocks: list[Block] = []
    names: dict[str, None] = {}
    rows = size = held = 0
    with ExitStack() as holds:
        for block in arriving:
            blocks.append(block)
            names.update((column.name, None) for column in block.columns)
            rows += block.rows
            check_limit("cells to hold at once", rows * len(names), job.memory.limit // 2)
            size += 0 if block.is_file else block.nbytes  # a file's reader holds its memory
            if size > held + held // 8:  # the budget looks through its holds for every lease
                holds.enter_context(job.hold(size - held))
                held = size
        return blocks[0] if len(blocks) == 1 else _concatenate(blocks, names)


def report_blanked(
    progress: batch_pb2.BatchProgress,
    network: Network,
    blanked: Mapping[int, NDArray[np.intp]],
    rows_before: int,
) -> None:
    for index, rows in blanked.items():
        if positions := (rows + rows_before).tolist():
            progress.blanked.add(variable=network.variables[index].name, rows=positions)


def _concatenate(blocks: list[Block], names: Iterable[str]) -> Block:
    by_name = [{column.name: column for column in block.columns} for block in blocks]

    def parts(name: str) -> list[Column]:
        return [
            columns.get(name) or Column(name, (), np.zeros(block.rows, np.uint8))
            for block, columns in zip(blocks, by_name, strict=True)
        ]

    return Block(sum(block.rows for block in blocks), [concatenate(parts(name)) for name in names])


def _read_columns(piece: rows_pb2.Columns, selection: Selection) -> Block:
    columns: dict[str, Column] = {}
    are_measured = selection.are_measured([message.name for message in piece.columns])
    for message, is_measured in zip(piece.columns, are_measured, strict=True):
        if message.name in columns:
            raise InvalidQueryError(f"two columns are named {quote(message.name)}")
        columns[message.name] = _read_column(message, piece.count, is_measured)
    return Block(piece.count, list(columns.values()))


def _read_column(message: rows_pb2.Column, rows: int, is_measured: bool) -> Column:
    count = len(message.texts) + len(message.numbers) + len(message.uncertain)
    try:
        codes = unpack_codes(message.codes, rows)
    except InvalidQueryError as error:
        raise InvalidQueryError(f"column {quote(message.name)}: {error}") from None
    if (largest := codes.max(initial=0)) > count:
        raise InvalidQueryError(
            f"column {quote(message.name)} has code {largest}, but only {count} values"
        )
    if is_measured and MAX_NUMERIC_STATES < len(message.numbers) == count and not message.declared:
        return Column.of_numbers(
            message.name, np.append(np.nan, get_doubles(message.numbers))[codes]
        )
    values: list[Value] = [*message.texts, *map(whole_as_int, message.numbers)]
    for finding in message.uncertain:
        if (value := read_value(finding)) is None:
            raise InvalidQueryError(f"column {quote(message.name)} lists a finding with no value")
        values.append(value)
    if count > MAX_NUMERIC_STATES and len(distinct := dict.fromkeys(values)) < count:
        code_of = {value: code for code, value in enumerate(distinct, 1)}
        codes = np.array([0, *map(code_of.get, values)], codes.dtype).take(codes)
        values = list(distinct)
    return Column(message.name, tuple(values), codes, message.declared, message.has_nan)


def _read_file(pieces: Iterable[rows_pb2.Rows], job: Job, model: Model, **options: Any) -> Block:
    states = (
        {each.name: each.states for each in model.variables}
        if isinstance(model, Network)
        else model
    )
    with spool() as file:
        size = write_file(map(_file_bytes, pieces), file, QueryTooLargeError)
        read = partial(read_upload, states=states, **options)
        return Block(*isolated(job, read, file=file, size=size), is_file=True)


def _file_bytes(piece: rows_pb2.Rows) -> bytes:
    if piece.HasField("columns"):
        raise InvalidQueryError(_MIXED)
    return piece.file.data
