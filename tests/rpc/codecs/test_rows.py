import pandas as pd
import pytest

import beliefd
from beliefd.encoding.rows.source import RowSource
from beliefd.v1 import rows_pb2
from beliefd_server.resources.job import Job, MemoryBudget
from beliefd_server.rpc.codecs.rows import read_all


def cells(column):
    return [(None, *column.values)[code] for code in column.codes]


def test_pieces_join_up_whatever_values_each_has(monkeypatch):
    monkeypatch.setattr("beliefd.encoding.rows.source._PIECE_ROWS", 100)
    mixed = [[f"text {at}", at, None, at + 0.5][at % 4] for at in range(1_000)]
    ranks = pd.Categorical(["high"] * 1_000, categories=["low", "mid", "high"])
    block = read_all(RowSource({"mixed": mixed, "ranks": ranks}).pieces(), Job())
    assert cells(block.columns[0]) == mixed
    assert (block.columns[1].values, block.columns[1].declared) == (("low", "mid", "high"), True)


def test_a_column_is_blank_in_the_pieces_that_lack_it():
    block = read_all(
        [*RowSource({"A": ["x"]}).pieces(), *RowSource({"B": ["y", "z"]}).pieces()], Job()
    )
    assert list(map(cells, block.columns)) == [["x", None, None], [None, "y", "z"]]


def test_rows_that_are_cut_short_are_never_taken_as_whole():
    with pytest.raises(beliefd.DeadlineExceededError):
        read_all([rows_pb2.Rows(file={"data": b"A\nx\n"}, more=True)], Job())


def test_rows_are_held_within_the_memory_budget():
    with pytest.raises(beliefd.QueryTooLargeError, match="cells"):
        read_all(RowSource({"A": ["x"] * 1_000}).pieces(), Job(MemoryBudget(1_000)))
