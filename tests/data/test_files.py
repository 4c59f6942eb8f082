import csv
import gzip
import io
import random

import numpy as np
import polars as pl
import pytest

from beliefd.errors import InvalidQueryError
from beliefd_server import limits
from beliefd_server.data.columns import Column
from beliefd_server.data.csv import reader as csv_reader
from beliefd_server.data.csv.writer import write_csv
from beliefd_server.data.files import read_rows
from beliefd_server.data.selection import Selection

CLEAN = "Id,Smoker,Age,Note\n1,yes,01,None\n2,no,,TRUE\n3,yes,10,café\n"
EXPECTED = {
    "Id": ["1", "2", "3"],
    "Smoker": ["yes", "no", "yes"],
    "Age": ["01", None, "10"],
    "Note": ["None", "TRUE", "café"],
}
STATES = {"Smoker": ("yes", "no"), "Age": ("01", "10")}
LINES = CLEAN.splitlines()


def quoted(separator):
    return "\n".join(separator.join(f'"{cell}"' for cell in line.split(",")) for line in LINES)


SAVED_AGAIN = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "a hint for Excel": "sep=;\n" + CLEAN.replace(",", ";"),
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "quotes": quoted(","),
    "padded quotes": quoted(" , "),
    "padding": CLEAN.replace(",", " ,  "),
    "blank lines": "\n" + CLEAN.replace("\n", "\n\n  \n"),
    "empty rows": CLEAN.replace("\n", "\n,,,\n"),
    "a title": "Visits, March\n\n" + CLEAN,
    "a title right above": "Visits\n" + CLEAN,
    "a spreadsheet's title": "Visits,,,\n,,,\n" + CLEAN,
    "a title, and semicolons": "Visits, March;;;\n" + CLEAN.replace(",", ";"),
    "comments": "# exported, today, by, hand, it, was\n" + CLEAN.replace("\n", ",\n"),
    "group names": "Who,,What,\n" + CLEAN,
    "a last separator on every line": CLEAN.replace("\n", ",\n"),
    "a last separator on rows": LINES[0] + "\n" + ",\n".join(LINES[1:]) + ",",
    "a last separator in the header": CLEAN.replace("\n", ",\n", 1),
    "an index from pandas": "\n".join(f"{at or ''},{line}" for at, line in enumerate(LINES)),
    "NA": CLEAN.replace(",,", ",NA,"),
    "a question mark": CLEAN.replace(",,", ", ? ,"),
    "decomposed accents": CLEAN.replace("é", "e\u0301"),
}


def cells(columns):
    return {each.name: [(None, *each.values)[code] for code in each.codes] for each in columns}


def read(text, states=None, **options):
    return cells(read_rows(text.encode(), states, **options).columns)


def written(columns):
    write_csv(file := io.BytesIO(), columns)
    return file.getvalue().decode()


def parquet(frame):
    frame.write_parquet(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("states", [None, STATES], ids=["alone", "with a model"])
@pytest.mark.parametrize("how", SAVED_AGAIN)
def test_a_file_saved_again_gives_the_same_rows(how, states):
    assert read(SAVED_AGAIN[how], states) == EXPECTED


def test_a_gzipped_file_by_its_path(tmp_path):
    (path := tmp_path / "rows.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))

    data = read_rows(path)

    assert (data.count, cells(data.columns)) == (3, EXPECTED)


def test_a_declared_state_is_no_blank_and_keeps_its_spaces():
    states = {"Region": ("NA", "?", "EU", "EU ")}

    rows = read("region,Other\nNA,NA\n?,?\nEU ,EU \n,x\n", states)

    assert rows == {"region": ["NA", "?", "EU ", None], "Other": [None, None, "EU", "x"]}


def test_the_originals_are_as_the_file_spells_them():
    data = read_rows(b",A,B\n0,NA,x \n1,?,y\n")

    assert cells(data.originals) == {"": ["0", "1"], "A": ["NA", "?"], "B": ["x ", "y"]}


def test_the_names_of_a_model_settle_the_header_and_the_separator():
    assert read("Exported,today\nby,Age\nSmoker,Age\nyes,01\n", {"Smoker": ()})["Age"] == ["01"]
    assert read('"Smoker" "Age"\nyes 01\n', STATES) == {"Smoker": ["yes"], "Age": ["01"]}
    assert read("Note\ntwo words\nthree more\n") == {"Note": ["two words", "three more"]}


def test_decimal_commas_do_not_hide_the_semicolons():
    assert read("A;B\n1,5;2,5\n3,5;4,5\n") == {"A": ["1.5", "3.5"], "B": ["2.5", "4.5"]}


@pytest.mark.parametrize("states", [None, {"Wind": ()}], ids=["alone", "with a model"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# logged at the pier\n\nTide\nhigh\nlow\n", {"Tide": ["high", "low"]}),
        ("# logged\n# by hand\n\nTide\nhigh\nhigh\n", {"Tide": ["high", "high"]}),
        ("# pier, north\n\nTide,Sky\nhigh,grey\n", {"Tide": ["high"], "Sky": ["grey"]}),
        ("# of boats\n2\n3\n", {"# of boats": ["2", "3"]}),
        ("Tide\n\nhigh\nlow\nhigh\n", {"Tide": ["high", "low", "high"]}),
        ('sep= \nTide  Sky\n high "dark grey" \n', {"Tide": ["high"], "Sky": ["dark grey"]}),
        ("sep=,\nFull name\nJo Lee\nAl Ray\n", {"Full name": ["Jo Lee", "Al Ray"]}),
        ("sep=§\nTide§Sky\nhigh§grey\n", {"Tide": ["high"], "Sky": ["grey"]}),
        ('Tide\n"a,b"\n"c\nd"\n', {"Tide": ["a,b", "c\nd"]}),
        ('Size,Sky\n5\'10",grey\n6",a"b\n', {"Size": ["5'10\"", '6"'], "Sky": ["grey", 'a"b']}),
        ('"Big" waves\n\nTide,Sky\nhigh,grey\n', {"Tide": ["high"], "Sky": ["grey"]}),
        ("Depth\n2,5\n3\n4\n", {"Depth": ["2.5", "3", "4"]}),
        ("Tide,Sky\n\nhigh,grey\nlow,blue\n", {"Tide": ["high", "low"], "Sky": ["grey", "blue"]}),
        ("Tide,Sky\n", {"Tide": [], "Sky": []}),
    ],
)
def test_comments_spaces_and_stray_quotes(text, expected, states):
    assert read(text, states) == expected


def test_only_the_selected_columns_are_read():
    data = (CLEAN + "4,,,\n").encode(), parquet(pl.DataFrame(read(CLEAN + "4,,,\n")))
    nothing = dict.fromkeys(EXPECTED, [None] * 4)
    for source in data:
        found = cells(read_rows(source, selection=Selection(["smoker"])).columns)
        assert found == nothing | {"Smoker": ["yes", "no", "yes", None]}
        assert cells(read_rows(source, selection=Selection([])).columns) == nothing
    with pytest.raises(InvalidQueryError, match="totals"):
        read_rows((CLEAN + "Total,,11,\n").encode(), selection=Selection(["Age"]))


def test_bare_separators_are_a_case_where_every_column_has_blanks():
    assert read("A,B\nx,\n,\n\n,y\n,\n") == {"A": ["x", None, None], "B": [None, None, "y"]}
    assert read('A\nx\n""\n\ny\n') == {"A": ["x", None, "y"]}


def test_a_sequence_keeps_its_gaps():
    assert read("A,B\nx,y\n,\nx,y\n,\n", keep_gaps=True)["A"] == ["x", None, "x"]
    assert read("A\nx\n\ny\n\n", keep_gaps=True) == {"A": ["x", None, "y"]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        (CLEAN + "4,no\n", "line 5 has 2 cells, but the header on line 1 has 4"),
        (CLEAN + "4,no,1,5,x\n", "line 5 has 5 cells"),
        (CLEAN + "4,no,1,5,x\n5,no,1\n", "line 5 has 5 cells"),
        (CLEAN + '4,no,1,"x\n5,no,1,y\n', "line 5: a quote is out of place"),
        (CLEAN + '4,no,1,"x\n5,no,1,"y\n', "line 5: a quote is out of place"),
        (CLEAN + "Total,,11,\n", "totals"),
        (CLEAN.replace("Note", "Age"), "line 1: the header names 'Age' 2 times"),
        (CLEAN.replace("Smoker", ""), "line 1 leaves some of the 4 columns without a name"),
        (CLEAN.replace("\n", "\n,,years,\n", 1), "so does line 2"),
        (CLEAN + CLEAN, "exactly one header row"),
        ("yes,low\nno,low\nyes,high\n", "line 1 should name the columns"),
        ("By,Ann\n\nA,B\n" + "x,y\nz,y\n" * 15, "so does line 3"),
        ("a,b;c\nd,e;f\n", "cannot tell whether ',' or ';'"),
        ("Tide Wind\nhigh calm\nlow gale\n", "whether spaces separate"),
        ("# logged at the pier\nTide\nhigh\nlow\n", "so does line 2"),
        ("Tides of May\n\nTide\nhigh\nlow\n", "so does line 3"),
        ("A,B,C\nx,y,z\nA,B,See\nx,y,z\n", "so does line 3"),
        ("Tide,Wind\nTide,Winds\nhigh,calm\n", "so does line 2"),
        ("PK\x03\x04", "workbook"),
        ("PAR1 and no more", "Parquet"),
    ],
)
def test_an_ambiguous_or_broken_file_is_refused(text, message):
    with pytest.raises(InvalidQueryError, match=message):
        read(text)


@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_byte_order_mark_tells_the_encoding(codec):
    data = ("\ufeff" + CLEAN.replace(",", "\t").replace("\n", "\r\n")).encode(codec)
    for saved in (data, gzip.compress(data)):
        assert cells(read_rows(saved, encoding="cp1252").columns) == EXPECTED


def test_any_other_encoding_must_be_named():
    assert cells(read_rows(CLEAN.encode("cp1252"), encoding="cp1252").columns) == EXPECTED
    with pytest.raises(InvalidQueryError, match=r"not UTF-8 text.*encoding="):
        read_rows(CLEAN.encode("cp1252"))
    for name in ("latin-0x", "zlib", "a\0"):
        with pytest.raises(InvalidQueryError, match="unknown encoding"):
            read_rows(CLEAN.encode(), encoding=name)


def test_limits_hold(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 2)
    monkeypatch.setattr(limits, "MAX_DECOMPRESSED_BYTES", 20)

    for data in (CLEAN.encode(), parquet(pl.DataFrame(EXPECTED))):
        with pytest.raises(InvalidQueryError, match="more than 2 rows"):
            read_rows(data)
    with pytest.raises(InvalidQueryError, match="inflates to more than 20 bytes"):
        read_rows(gzip.compress(CLEAN.encode()))


@pytest.mark.parametrize("seed", range(30))
def test_blocks_may_end_anywhere(seed, monkeypatch):
    monkeypatch.setattr(csv_reader, "_BLOCK_CHARACTERS", 25)
    monkeypatch.setattr(csv_reader, "_SAMPLE_CHARACTERS", 1)
    rng = random.Random(seed)
    values = ["x", "y", "x^", "a,b", 'say "hi"', "two\nlines", "\ufeffz", "", "#", "5'"]
    rows = [[str(row), *rng.choices(values, [5, 5, *[1] * 8], k=2)] for row in range(40)]
    writer = csv.writer(
        text := io.StringIO(), quoting=rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
    )
    writer.writerows([["A", "B", "C"], *rows])

    found = read(text.getvalue(), {"A": ()})

    assert [[cell or "" for cell in row] for row in zip(*found.values(), strict=True)] == rows


@pytest.mark.parametrize(
    "clean", [CLEAN.encode(), parquet(pl.DataFrame(EXPECTED))], ids=["csv", "parquet"]
)
def test_a_mutated_file_is_refused_or_rectangular(clean):
    rng = random.Random(0)
    for _ in range(300):
        data = bytearray(clean)
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(data))
            data[at : at + rng.randint(0, 3)] = rng.choice(
                [b"", b'"', b",", b"\n", b"\0", b";", b" "]
            )
        try:
            rows = read_rows(bytes(data), rng.choice([None, STATES]))
        except InvalidQueryError:
            continue
        assert {len(column.codes) for column in rows.originals} <= {rows.count}


@pytest.mark.parametrize("few_rows", [0, 100], ids=["by polars", "by python"])
def test_parquet_keeps_its_types(few_rows, monkeypatch):
    monkeypatch.setattr("beliefd_server.data.frames._FEW_ROWS", few_rows)
    frame = pl.DataFrame(
        {
            "Level": pl.Series(["high", None, "low"], dtype=pl.Enum(["low", "NA", "high"])),
            "Kind": pl.Series(["b", "NA", "a"], dtype=pl.Categorical),
            "Flag": [True, None, False],
            "Count": [2**60 + 1, None, 3],
            "Weight": pl.Series([0.1, float("nan"), 2], dtype=pl.Float32),
            "Nothing": [None] * 3,
            "Unmeasured": pl.Series([None] * 3, dtype=pl.Float64),
        }
    )

    columns = read_rows(parquet(frame)).columns

    assert (columns[0].values, columns[0].declared) == (("low", "NA", "high"), True)
    assert cells(columns) == {
        "Level": ["high", None, "low"],
        "Kind": ["b", None, "a"],
        "Flag": ["True", None, "False"],
        "Count": [2**60 + 1, None, 3],
        "Weight": [0.1, None, 2.0],
        "Nothing": [None] * 3,
        "Unmeasured": [None] * 3,
    }


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t1", "-inf", "＝1"])
def test_no_cell_is_written_as_a_formula(text):
    columns = {text: Column("", (text,), np.array([1], np.uint8)), "B": np.array([text])}

    assert list(csv.reader(io.StringIO(written(columns)))) == [["'" + text, "B"], ["'" + text] * 2]


def test_numbers_and_signs_are_written_as_they_are():
    states = ["-", "+", "++", "+/-", "-1", "+2.5e-3", "a=b"]
    numbers = np.array([-0.1, 1 / 3, np.nan, 1e-300, 0, 1, 2])

    rows = list(csv.reader(io.StringIO(written({"A": np.array(states), "B": numbers}))))[1:]

    assert [row[0] for row in rows] == states
    np.testing.assert_array_equal([float(row[1] or "nan") for row in rows], numbers)


def test_what_is_written_reads_back():
    column = Column("=A", ("-2 to 0", 'a,"b"'), np.array([1, 0, 2, 0], np.uint8))

    assert read(written({"=A": column})) == cells([column])


def test_a_parquet_column_of_lists_is_text():
    file = io.BytesIO()
    pl.DataFrame({"Smoker": ["yes", "no"], "Tags": [[1, 2], None]}).write_parquet(file)

    assert [each.values for each in read_rows(file).columns] == [("yes", "no"), ("[1, 2]",)]
