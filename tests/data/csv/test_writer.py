"""Long tables, whose neighbouring columns are spelled together."""

import csv
import io

import numpy as np
import pytest

from beliefd_server.data.columns import Column
from beliefd_server.data.csv import writer as csv_writer

ROWS = 9_000
AWKWARD = ("a,b", 'say "no"', "two\nlines", "cr\r", " padded ", "雨", "plain")


@pytest.mark.parametrize("cells_at_once", [1_000, 2**20])
@pytest.mark.parametrize("with_numbers", [False, True])
def test_every_cell_reads_back_in_its_place(monkeypatch, cells_at_once, with_numbers):
    monkeypatch.setattr(csv_writer, "_CELLS_AT_ONCE", cells_at_once)
    random, columns, expected = np.random.default_rng(0), {}, {}
    ids = tuple(f"id,{row}" for row in range(ROWS))
    for at, values in enumerate([AWKWARD, AWKWARD, AWKWARD, ids, (), AWKWARD[:1], AWKWARD]):
        codes = random.integers(len(values) + 1, size=ROWS).astype(np.min_scalar_type(len(values)))
        columns[f'"{at}",'] = Column("", values, codes)
        expected[f'"{at}",'] = [values[code - 1] if code else "" for code in codes.tolist()]
        if with_numbers and at == 3:
            columns["number"] = np.where(codes % 2, np.nan, codes / 4)
            expected["number"] = ["" if code % 2 else str(code / 4) for code in codes.tolist()]

    csv_writer.write_csv(file := io.BytesIO(), columns)

    header, *rows = csv.reader(io.StringIO(file.getvalue().decode(), newline=""), strict=True)
    assert header == list(expected)
    assert list(map(list, zip(*rows, strict=True))) == list(expected.values())


def test_a_lone_blank_number_is_no_empty_line():
    csv_writer.write_csv(file := io.BytesIO(), {"p": np.array([0.5, np.nan])})

    assert file.getvalue() == b'p\n0.5\n""\n'
