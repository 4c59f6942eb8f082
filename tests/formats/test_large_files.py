"""Long tables are read and checked piece by piece, and sizes are refused before the work."""

import json
import re
import tracemalloc

import numpy as np
import pytest

import beliefd
from beliefd_server import limits, local_client
from beliefd_server.formats import bulk, json_tables, message, parse_network, write_network
from beliefd_server.formats.common import numbers
from beliefd_server.formats.export_size import least_size
from beliefd_server.network import normalisation

ROWS = np.random.default_rng(0).dirichlet([1, 1], 600)


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(json_tables, "_PIECE_BYTES", 100)
    monkeypatch.setattr(normalisation, "_ROWS_AT_ONCE", 7)


def model(rows=ROWS, indent=None, **child):
    parent = {"name": "A", "states": [f"s{n}" for n in range(600)], "table": [1] + [0] * 599}
    table = {"table": rows.ravel().tolist()}
    variables = [parent, {"name": "B", "states": ["x", "y"], "parents": ["A"]} | table | child]
    return json.dumps({"variables": variables}, indent=indent).encode()


@pytest.mark.parametrize("indent", [None, 2])
def test_a_long_table_is_read_exactly(indent):
    transition = {"previous": ["B"], "table": [*ROWS.ravel(), *ROWS[::-1].ravel()]}
    text = model(indent=indent, transition=transition)
    assert len(json_tables.cut_tables(text)[1]) >= 2
    child = parse_network(text).variables[1]
    assert np.array_equal(child.distribution.probabilities, ROWS)
    assert np.array_equal(child.transition.probabilities, [ROWS, ROWS[::-1]])


@pytest.mark.parametrize("fault", ["{},,", "0{},", "{} 1,", "+{},"])
def test_a_fault_in_or_after_a_long_table_is_named_with_its_line(fault):
    whole = model(indent=1, parents=["A"], hidden=False)
    number = f"{ROWS[400, 0]}"
    for text in (
        whole.replace(f"{number},".encode(), fault.format(number).encode()),
        whole.replace(b"false", b"False"),
    ):
        with pytest.raises(json.JSONDecodeError) as plain:
            json.loads(text)
        with pytest.raises(beliefd.InvalidModelError, match=f"line {plain.value.lineno}: "):
            parse_network(text)


def test_a_long_table_of_the_wrong_length_is_refused():
    with pytest.raises(beliefd.InvalidModelError, match="has 1,198 entries, and needs 1,200"):
        parse_network(model(ROWS[1:]))


@pytest.mark.parametrize(("row", "problem"), [([-1, 2], "holds -1"), ([1, 1], "sums to 2")])
def test_a_bad_row_is_named_whichever_block_it_is_in(row, problem):
    rows = ROWS.copy()
    rows[400] = row
    with pytest.raises(beliefd.InvalidModelError, match=f"s400.*{problem}"):
        parse_network(model(rows))


def test_a_long_bif_table_still_names_the_line_of_a_bad_row(monkeypatch):
    monkeypatch.setattr("beliefd_server.formats.bif.labelled_rows._MANY_ROWS", 5)
    lines = write_network(parse_network(model()), "bif").decode().split("\n")
    (at,) = (at for at, line in enumerate(lines) if "(s400)" in line)
    lines[at] = "(s400) 0.5, 0.7;"
    with pytest.raises(beliefd.InvalidModelError, match=f"line {at + 1}: .*sums to 1.2"):
        parse_network("\n".join(lines).encode())


def test_rows_are_mended_in_every_block():
    rows = ROWS.copy()
    rows[[3, 200, 599]] *= [[1.001], [1.004], [0.998]]
    network = parse_network(model(rows))
    np.testing.assert_allclose(network.variables[1].distribution.probabilities, ROWS, rtol=1e-14)
    assert "3 rows" in network.notes[0]
    assert "s200" in network.notes[0]


def test_too_many_entries_are_refused_unread(monkeypatch):
    monkeypatch.setattr(limits, "MAX_TABLE_ENTRIES", 1_000)
    monkeypatch.delattr(json_tables, "_read")
    with pytest.raises(beliefd.InvalidModelError, match="1,000"):
        parse_network(model())


@pytest.mark.parametrize("format", ["json", "bif", "net", "xdsl"])
def test_an_exports_predicted_size_is_close_below_that_of_short_numbers(format):
    network = parse_network(model(np.full((600, 2), 0.5)))
    size = len(write_network(network, format))
    assert size / 5 < least_size(network, format) <= size


@pytest.mark.parametrize(("sizes", "cause"), [([21], "query-memory"), ([21, 44], "'E44' has 44")])
def test_an_export_that_cannot_fit_is_refused_before_a_table_is_written(sizes, cause, monkeypatch):
    monkeypatch.delattr("beliefd_server.formats.bif.writer.write")
    network, causes = beliefd.Network(), [f"C{number}" for number in range(max(sizes))]
    for name in causes:
        network.add(name, ["no", "yes"], table=[0.99, 0.01])
    for size in sizes:
        network.add_noisy_or(f"E{size}", ["no", "yes"], {c: {"yes": 0.5} for c in causes[:size]})
    with pytest.raises(beliefd.QueryTooLargeError, match=cause):
        local_client(query_memory=64 * 2**20).register("noisy", network).export("bif")


def test_a_network_serialised_in_pieces_is_its_message(monkeypatch):
    for module in (bulk, message):
        monkeypatch.setattr(module, "BULK_ENTRIES", 700)
    network = parse_network(model(title="Bee"))
    whole = message.to_message(network)
    assert message.serialise(network) != whole.SerializeToString()
    assert whole.FromString(message.serialise(network)) == whole
    assert list(whole.DESCRIPTOR.fields_by_name) == ["variables"]  # or `serialise` must write more


def test_words_are_found_on_their_lines_across_pieces(monkeypatch):
    monkeypatch.setattr(numbers, "_PIECE", re.compile(r"\S.{0,9}+\S*+", re.DOTALL))
    random = np.random.default_rng(0)
    text = "".join(random.choice(["1 ", "0.25\n", "\n", "  "], 500))
    expected = [at for at, line in enumerate(text.split("\n"), 1) for _ in line.split()]
    lines = numbers.WordLines(text)
    for position in random.permutation(len(expected)):
        assert lines.line_of(position) == expected[position]


@pytest.mark.slow
def test_a_uai_table_takes_no_more_memory_for_having_a_line_for_each_row(monkeypatch):
    monkeypatch.undo()

    def peak(separator):
        head = "BAYES 3 1000 1000 2 3\n1 0\n1 1\n3 0 1 2\n" + ("1000 1" + " 0" * 999 + "\n") * 2
        data = (head + "2000000\n" + f"1 0{separator}" * 10**6).encode()
        tracemalloc.start()
        try:
            parse_network(data, "model.uai")
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak("\n") < 1.5 * peak(" ")


def test_labelled_rows_too_many_to_index_are_read_in_any_order(monkeypatch):
    for limit in "_MANY_ROWS", "_MOST_LABELS":
        monkeypatch.setattr(f"beliefd_server.formats.bif.labelled_rows.{limit}", 5)
    lines = write_network(parse_network(model()), "bif").decode().split("\n")
    (at,) = (at for at, line in enumerate(lines) if "(s0)" in line)
    lines[at : at + 600] = reversed(lines[at : at + 600])
    child = parse_network("\n".join(lines).encode()).variables[1]
    assert np.array_equal(child.distribution.probabilities, ROWS)
    with pytest.raises(beliefd.InvalidModelError, match=r"s599.* is given twice"):
        parse_network("\n".join([*lines[: at + 1], *lines[at:]]).encode())
