"""Reading a set of sequences from a stream of tables."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from beliefd.errors import DeadlineExceededError, InvalidQueryError
from beliefd.v1 import rows_pb2
from beliefd_server.data.blanks import without_blanks
from beliefd_server.data.groups import Groups
from beliefd_server.data.matching import Names
from beliefd_server.data.weights import COUNT_NAMES, read_weights, require_some_weight
from beliefd_server.jit.arrays import Floats
from beliefd_server.learning.dataset.dataset import Reading
from beliefd_server.learning.dataset.domains import remembering_blanks
from beliefd_server.network import Network
from beliefd_server.resources.job import Job
from beliefd_server.rpc.codecs.rows import Block, join_blocks, read_all
from beliefd_server.rpc.sequences.columns import StepColumns
from beliefd_server.temporal.baum_welch import Sequences
from beliefd_server.temporal.reading import Timeline, read_steps


def read_sequences(
    pieces: Iterable[rows_pb2.Rows],
    tables: int,
    by: str | None,
    reading: Reading,
    network: Network,
    job: Job,
) -> Sequences:
    """The sequences end to end, but for those of weight zero."""
    if reading.states or reading.bins or reading.default_bins:
        raise InvalidQueryError("the model declares the states, so omit states= and bins=")
    keys: list[str] = []
    members, weights, ignored = [], [], {}

    def blocks() -> Iterator[Block]:
        count = 0
        for count, table in enumerate(_tables(iter(pieces)), 1):
            try:
                block, groups, own_weights, unused = _read_table(table, by, reading, network, job)
            except InvalidQueryError as error:
                if tables == 1:
                    raise
                raise InvalidQueryError(f"sequence {count - 1}: {error}") from None
            groups = groups or Groups([str(count - 1)], np.zeros(block.rows, np.int64))
            members.append(groups.members + len(keys))
            keys.extend(groups.keys)
            weights.append(own_weights)
            ignored.update(dict.fromkeys(unused))
            yield block
        if count < tables:
            raise DeadlineExceededError("the stream ended before its last table")
        if count > tables:
            raise InvalidQueryError(f"the request announces {tables:,} tables, but has {count:,}")

    whole = join_blocks(blocks(), job)
    if not whole.rows:
        raise InvalidQueryError("there is no step to learn from")
    groups = Groups(keys, np.concatenate(members))
    timeline, order, by_row = Timeline.of(groups), groups.order(), np.concatenate(weights)
    # Raw numbers have no values to take the blanks out of, so their variables are told of them.
    marked = [
        remembering_blanks(each, reading.blanks) for each in network.variables if each.is_continuous
    ]
    network = network.replacing(marked) if marked else network
    steps = read_steps(
        network, {network.index[each.name]: each for each in whole.columns}, timeline, job
    )
    if not steps.observed:
        raise InvalidQueryError("every step is blank, so there is nothing to learn from")
    if reading.weights is not None:
        _check_weights(by_row[order], timeline.take(order))
        steps, order = replace(steps, weights=by_row), order[by_row[order] > 0]
    return Sequences(steps.take(order), timeline.take(order), tuple(ignored))


def _tables(pieces: Iterator[rows_pb2.Rows]) -> Iterator[Iterator[rows_pb2.Rows]]:
    def through_last(first: rows_pb2.Rows) -> Iterator[rows_pb2.Rows]:
        for piece in chain([first], pieces):
            yield piece
            if not piece.more:
                return

    return map(through_last, pieces)


def _read_table(
    pieces: Iterable[rows_pb2.Rows], by: str | None, reading: Reading, network: Network, job: Job
) -> tuple[Block, Groups | None, Floats, list[str]]:
    """Its evidence under the variables' own names, its sequences, weights and unused columns."""
    weighing = COUNT_NAMES if reading.weights is None else [reading.weights]
    reader = StepColumns(network, by, reading.ignore, also_read=weighing)
    block = read_all(pieces, job, network, **reader.file_options)
    columns, weights = list(block.columns), np.empty(0)
    if reading.weights is not None and block.rows:
        weights = read_weights(columns.pop(Names.of(columns).find(reading.weights)).coded())
    evidence, groups = reader.divide(Block(block.rows, columns))
    unused = reader.take_ignored()
    suspects = set(unused) - set(reading.ignore)
    reading.refuse_counts([each for each in columns if each.name in suspects], columns)
    renamed = []
    for index, column in evidence.items():
        variable = network.variables[index]
        if reading.blanks and variable.states:
            column = without_blanks(column, reading.blanks, variable.states)
        renamed.append(replace(column, name=variable.name))
    return Block(block.rows, renamed), groups, weights, unused


def _check_weights(weights: Floats, timeline: Timeline) -> None:
    """Of sequences that lie end to end."""
    changes = np.append(False, np.diff(weights) != 0) & ~timeline.starts
    if changes.any():
        raise InvalidQueryError(
            f"{timeline.name(int(changes.argmax()))} has another weight than the step before; a "
            "weight counts whole sequences, so give all steps of one the same"
        )
    require_some_weight(weights)
