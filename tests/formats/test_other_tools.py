"""Files on their way to and from other tools: parent orders, names, levels and encodings."""

import re
from dataclasses import replace
from math import inf

import numpy as np
import pytest

from beliefd.errors import InvalidModelError, InvalidQueryError
from beliefd_server.formats import parse_network, write_network
from beliefd_server.network import Network, Provenance, Table, Variable
from beliefd_server.network.names import find_state
from tests.cli.running import run
from tests.formats.samples import GARDEN, UAI, XDSL, edited

IN_ORDER = b"""BAYES 3  2 2 2  3  1 0  1 1  3 0 1 2
2 0.2 0.8  2 0.5 0.5  8 0.99 0.01 0.9 0.1 0.8 0.2 0.7 0.3
"""
AWKWARD = [
    Variable(
        "Age (years)",
        ("(-inf, 1)", "[1, 5.5)", "[5.5, inf)"),
        (),
        Table(np.array([0.25, 0.25, 0.5])),
        edges=(-inf, 1, 5.5, inf),
        provenance=Provenance(blanks=("-999",), hidden=True),
    ),
    Variable(
        "table",
        ("<5", "5-12", "12+", "âgé", "雨", "1.5", "a b", "a_b", "1", "probability", "a variable"),
        ("Age (years)",),
        Table(np.random.default_rng(0).dirichlet([1] * 11, 3)),
        provenance=Provenance(undirected=("Age (years)",)),
        levels=tuple(np.arange(11) + 0.25),
    ),
    Variable("2nd", ("no", "yes"), ("table",), Table(np.full((11, 2), 0.5))),
    *(
        Variable(f"{word}_{word}", (f"my_{word}", f"{word}s"), (), Table(np.array([0.2, 0.8])))
        for word in ("variable", "probability", "node", "potential", "default", "table", "states")
    ),
]


@pytest.mark.parametrize("format", ["json", "bif", "net", "xdsl"])
def test_an_export_keeps_names_levels_and_provenance(format):
    network = Network(AWKWARD)
    assert parse_network(write_network(network, format)).digest == network.digest


@pytest.mark.slow
@pytest.mark.parametrize("format", ["bif", "net", "xdsl"])
def test_pyagrum_and_pgmpy_read_a_model_with_bins_and_awkward_names(format, tmp_path):
    gum, readwrite = pytest.importorskip("pyagrum"), pytest.importorskip("pgmpy.readwrite")
    (path := tmp_path / f"model.{format}").write_bytes(write_network(Network(AWKWARD), format))
    by_agrum = gum.loadBN(str(path))
    by_pgmpy = getattr(readwrite, f"{format.upper()}Reader")(str(path)).get_model()
    tables = [each.distribution.probabilities for each in AWKWARD]
    for node, table in zip(sorted(by_agrum.nodes()), tables, strict=True):
        if format != "xdsl":  # which lists parents first
            np.testing.assert_allclose(by_agrum.cpt(node).toarray(), table, atol=1e-6)
    found = sorted(
        np.moveaxis(cpd.values, 0, -1).round(12).ravel().tolist() for cpd in by_pgmpy.cpds
    )
    assert found == sorted(table.round(12).ravel().tolist() for table in tables)


def with_constants():
    one_bin = Variable(
        "Age", ("(-inf, inf)",), ("Coin",), Table(np.ones((2, 1))), edges=(-inf, inf)
    )
    return Network(
        [
            Variable("Coin", ("h", "t"), (), Table(np.array([0.25, 0.75]))),
            Variable("Site", ("pier",), (), Table(np.ones(1)), levels=(3.0,)),
            one_bin,
            Variable(
                "Win",
                ("no", "yes"),
                ("Site", "Coin", "Age"),
                Table(np.array([[[[0.5, 0.5]], [[0.125, 0.875]]]])),
                provenance=Provenance(unseen=b"\x80"),
            ),
        ]
    )


def test_a_variable_of_one_state_comes_back_from_bif():
    assert parse_network(write_network(with_constants(), "bif")).digest == with_constants().digest


@pytest.mark.slow
def test_pyagrum_reads_a_variable_of_one_state(tmp_path):
    gum = pytest.importorskip("pyagrum")
    (path := tmp_path / "model.bif").write_bytes(write_network(with_constants(), "bif"))
    posterior = gum.getPosterior(gum.loadBN(str(path)), target="Win")
    assert posterior[1] == pytest.approx(0.25 * 0.5 + 0.75 * 0.875)


def test_xdsl_has_intervals_identifiers_and_the_names_as_titles():
    text = write_network(Network(AWKWARD), "xdsl").decode()
    assert "<intervals>-inf 1.0 5.5 inf</intervals>" in text
    assert "<name>Age (years)</name>" in text
    assert all(re.fullmatch(r"[A-Za-z]\w*", id, re.ASCII) for id in re.findall(' id="(.*?)"', text))


def test_damaged_extras_are_refused():
    text = write_network(Network(AWKWARD), "bif").replace(b"%22hidden%22", b"%22name%22")
    with pytest.raises(InvalidModelError, match="'Age_years': its beliefd_extras is damaged"):
        parse_network(text)


@pytest.mark.parametrize("format", ["xdsl", "uai"])
def test_what_pyagrum_saved_again_needs_its_order_and_is_then_unchanged(format, tmp_path):
    gum = pytest.importorskip("pyagrum")
    original = {"xdsl": write_network(GARDEN, "xdsl"), "uai": IN_ORDER}[format]
    (path := tmp_path / f"model.{format}").write_bytes(original)
    gum.saveBN(gum.loadBN(str(path)), str(path))
    saved = path.read_bytes()
    commented = b"# mine\n" + saved if format == "uai" else saved + b"<!-- mine -->"
    for data in saved, commented, saved.replace(b"\n", b"\r\n"):
        with pytest.raises(InvalidModelError, match=r"in doubt.*parent_order="):
            parse_network(data)
        found = parse_network(data, parent_order="standard").variables[2]
        expected = parse_network(original).variables[2]
        assert found.parents == expected.parents
        assert found.distribution.probabilities == pytest.approx(
            expected.distribution.probabilities
        )


def test_a_parent_order_that_means_nothing_is_refused():
    with pytest.raises(InvalidQueryError, match="'standard' or 'reversed', not 'back'"):
        parse_network(UAI.encode(), parent_order="back")
    with pytest.raises(InvalidQueryError, match="only XDSL and UAI"):
        parse_network(write_network(GARDEN, "bif"), parent_order="reversed")


def test_neticas_binary_format_is_named():
    with pytest.raises(InvalidModelError, match=r"Netica's binary format; save it as \.dne"):
        parse_network(b"// ~->[NETA=1]->~\r\n\x89\x01\xfe\x00", "model.neta")


@pytest.mark.parametrize("encoding", ["GBK", "Shift_JIS", "UTF-16", "UTF-32"])
def test_xml_is_read_in_the_encoding_that_it_declares(encoding):
    body = re.sub(r"<\?xml.*?\?>", "", XDSL).replace("Rain", "雨")
    data = f'<?xml version="1.0" encoding="{encoding}"?>{body}'.encode(encoding)
    assert parse_network(data).variables[0].name == "雨"


def test_any_format_is_read_by_its_mark_or_the_encoding_given():
    text = write_network(GARDEN, "bif").decode().replace("Rain", "Grêle")
    assert parse_network(text.encode("utf-16")).variables[0].name == "Grêle"
    assert parse_network(text.encode("cp1252"), encoding="cp1252").variables[0].name == "Grêle"
    with pytest.raises(InvalidModelError, match="not in the encoding 'ascii'"):
        parse_network(text.encode(), encoding="ascii")
    with pytest.raises(InvalidModelError, match="no text encoding 'zlib'"):
        parse_network(text.encode(), encoding="zlib")


def test_a_hugin_name_may_have_arguments():
    text = write_network(GARDEN, "net").decode().replace("Rain", "Near(a,z)")
    network = parse_network(text.replace("Wet", "Far(a, b)").encode())
    assert network.variables[2].name == "Far(a, b)"
    assert network.variables[2].parents == ("Near(a,z)", "Hose")


NETICA = """bnet doses { node Dose { kind = NATURE; discrete = TRUE; states = (low, mid, high);
    levels = (1, 2.5, 4); parents = (); probs = (0.2, 0.3, 0.5); }; };"""
HUGIN = """net {} node Dose { subtype = number; states = ("low" "mid" "high");
    state_values = (1 2.5 4); } potential (Dose) { data = (0.2 0.3 0.5); }"""


@pytest.mark.parametrize("text", [NETICA, HUGIN])
def test_a_state_answers_to_its_name_and_to_its_level(text):
    (dose,) = parse_network(text.encode()).variables
    assert [find_state(dose, value) for value in ("mid", 2.5, "2.5", 4)] == [1, 1, 1, 2]
    with pytest.raises(InvalidQueryError, match=r"has no state '2\.4'"):
        find_state(dose, 2.4)
    with pytest.raises(InvalidModelError, match="a distinct level for each state"):
        Network([replace(dose, levels=(1.0, 1.0, 2.0))])


def test_stray_text_does_not_hide_the_field_after_it():
    with pytest.raises(InvalidModelError, match="line 1: stray text before `levels`"):
        parse_network(edited(NETICA, "high);", "high); check these").encode())


def test_a_netica_node_with_one_level_more_than_states_has_intervals():
    text = edited(edited(NETICA, "discrete = TRUE;", ""), "(1, 2.5, 4)", "(0, 1, 3, 9)")
    assert find_state(parse_network(text.encode()).variables[0], 2.5) == 1


def test_the_options_reach_the_reader_from_the_client_and_the_command_line(local, tmp_path):
    signed = '</nodes><extensions><genie app="aGrUM 3.3.1"/></extensions>'
    text = edited(edited(XDSL, "Rain Hose", "Hose Rain"), "</nodes>", signed)
    data = text.replace("drip", "goutté").encode("cp1252")
    (path := tmp_path / "garden.xdsl").write_bytes(data)
    for source in path, data:
        with pytest.raises(InvalidModelError, match="parent_order="):
            local.register("garden", source, encoding="cp1252")
        model = local.register("garden", source, parent_order="reversed", encoding="cp1252")
        assert model.describe().parents["Wet"] == ("Rain", "Hose")
    converted = run("export", path, "--encoding", "cp1252", "--parent-order", "reversed").out
    assert local.register("garden", converted.encode()).version == 1
    with pytest.raises(InvalidModelError, match=r"pass it as bytes, with text\.encode\(\)"):
        local.register("garden", converted)
