"""XMLBIF and XDSL."""

import numpy as np
import pytest

from beliefd.errors import InvalidModelError
from beliefd_server.formats import parse_network
from beliefd_server.network.tables import full_table
from tests.formats.samples import GARDEN, XDSL, XMLBIF, edited, read

WET = XDSL[XDSL.index('<cpt id="Wet"') : XDSL.index("</nodes>")]
HEAD = '<state id="yes"/><state id="no"/><parents>Rain Hose</parents>'
NOISY = f"""<noisymax id="Wet">{HEAD}<strengths>0 1 1 2 0</strengths>
<parameters>0.8 0.2 0 1   0.3 0.7 0.6 0.4 0 1   0.1 0.9</parameters></noisymax>"""
TEMPORAL = """<dynamic numslices="3"><cpt id="Wet" order="1"><parents>Wet</parents><probabilities>
1 0 0.9 0.1  1 0 0.8 0.2  1 0 0.7 0.3  0.6 0.4 0.5 0.5  0.4 0.6 0.3 0.7  0.2 0.8 0 1
</probabilities></cpt></dynamic></smile>"""
DYNAMIC = edited(edited(XDSL, 'id="Wet"', 'id="Wet" dynamic="plate"'), "</smile>", TEMPORAL)
BY_AGRUM = edited(
    edited(XDSL, "Rain Hose", "Hose Rain"),
    "</nodes>",
    '</nodes><extensions><genie app="aGrUM 3.3.1"/></extensions>',
)


@pytest.mark.parametrize("name", ["garden.xdsl", "garden.xml"])
@pytest.mark.parametrize("encoding", ["ISO-8859-1", "windows-1252", "UTF-16"])
def test_the_declared_encoding_is_used(encoding, name):
    data = XDSL.replace("UTF-8", encoding).replace("drip", "égal").encode(encoding)

    assert parse_network(data, name).variables[1].states[1] == "égal"


def test_the_mark_of_utf8_outweighs_the_declaration():
    text = "\ufeff" + XDSL.replace("UTF-8", "ISO-8859-1").replace("drip", "égal")

    assert read(text).variables[1].states[1] == "égal"


@pytest.mark.parametrize("preamble", ["\n  ", "<!-- A licence -->\n"])
def test_a_late_declaration(preamble):
    assert read(preamble + XDSL).digest == GARDEN.digest


def test_the_form_of_1998_lays_tables_out_as_bif_does():
    text = '<?XML VERSION="1.0"?>\n<!DOCTYPE BIF [ <!ELEMENT BIF ( NETWORK )* ]>\n<BIF><NETWORK>'
    text += XMLBIF[XMLBIF.index("<VARIABLE>") : XMLBIF.index("  0.99")]
    text += (
        "0.99 0.9 0.8 0.7 0.4 0.05 0.01 0.1 0.2 0.3 0.6 0.95</TABLE></DEFINITION></NETWORK></BIF>"
    )

    text = text.replace("DEFINITION", "PROBABILITY").replace("OUTCOME", "VALUE")

    assert read(text).digest == GARDEN.digest


def test_states_that_differ_only_in_padding_keep_it():
    assert read(edited(XMLBIF, " no ", "yes ")).variables[0].states == ("yes", "yes ")


def test_a_file_that_agrum_signed_is_read_in_the_order_that_the_caller_gives():
    assert parse_network(BY_AGRUM.encode(), parent_order="reversed").digest == GARDEN.digest
    standard = parse_network(BY_AGRUM.encode(), parent_order="standard")
    assert standard.variables[2].parents == ("Hose", "Rain")


def test_an_empty_given_is_no_parent():
    assert read(edited(XMLBIF, "</FOR>", "</FOR><GIVEN> </GIVEN>")).digest == GARDEN.digest


def test_submodels_are_only_drawn():
    drawing = '<extensions><genie><submodel id="Yard"><node id="Wet"/></submodel></genie>'

    assert read(edited(XDSL, "</nodes>", f"</nodes>{drawing}</extensions>")).digest == GARDEN.digest


def test_a_byte_outside_the_declared_encoding_is_blamed():
    with pytest.raises(InvalidModelError, match=r"line 2: .*the encoding that the file declares"):
        parse_network(edited(XDSL, "A garden", "é").encode("latin-1"))


def test_a_deterministic_node():
    outcomes = "<resultingstates>yes yes no yes no no</resultingstates>"

    network = read(edited(XDSL, WET, f'<deterministic id="Wet">{HEAD}{outcomes}</deterministic>'))

    assert network.variables[2].distribution.outcomes.tolist() == [[0, 0, 1], [0, 1, 1]]


def test_noisy_max_rows_follow_the_strengths():
    network = read(edited(XDSL, WET, NOISY))

    dry = np.outer([0.2, 1], [1, 0.7, 0.4]) * 0.9
    np.testing.assert_allclose(full_table(network, 2)[..., 1], dry)


def test_a_temporal_table_has_its_static_parents_first():
    transition = read(DYNAMIC).variables[2].transition

    assert transition.previous == ("Wet",)
    assert transition.probabilities[..., 0].tolist() == [
        [[1, 1, 1], [0.6, 0.4, 0.2]],
        [[0.9, 0.8, 0.7], [0.5, 0.3, 0]],
    ]


def test_a_static_node_keeps_its_state():
    transition = read(DYNAMIC).variables[1].transition

    assert transition.previous == ("Hose",)
    assert (transition.probabilities == np.eye(3)).all()


@pytest.mark.parametrize(
    ("text", "old", "new", "message"),
    [
        (XMLBIF, "[ ", '[ <!ENTITY a "aaaa"> ', "line 2: the file declares an XML entity"),
        (XMLBIF, "</FOR>", "</FOR><FOR>Wet</FOR>", "line 8: <definition> has a second <for>"),
        (XMLBIF, "</NETWORK>", "", "line 16: not well-formed XML: mismatched tag"),
        (XMLBIF, "UTF-8", "Klingon", "encoding"),
        ("<a/>", "a", "html", "the root element is 'html'"),
        (XDSL, WET, '<equation id="Depth"/>', "line 7: .*'Depth': it is a continuous"),
        (XDSL, WET, '<noisyadder id="Wet"/>', "'Wet': nodes of the kind 'noisyadder'"),
        (XDSL, WET, edited(NOISY, "1 2 0", "1 1 0"), "each state of 'Hose' once"),
        (XDSL, WET, edited(NOISY, "0.3 0.7", "0.3 0.3"), r"the row \(Hose=drip\) sums to 0.6"),
        (BY_AGRUM, "3.3.1", "3.10.0", "'aGrUM 3.10.0' saved this file.*parent_order="),
        (DYNAMIC, 'order="1"', 'order="2"', "line 10: 'Wet' has a temporal arc of order 2"),
        (DYNAMIC, 'id="Rain"', 'id="Rain" dynamic="terminal"', "'Rain'.* 'terminal' node"),
        (DYNAMIC, "<parents>Wet", "<parents>Rain", "must join nodes of the temporal plate"),
        (DYNAMIC, "0.5 0.5", "0.5 0.7", r"line 10: .*previous Wet=no, Rain=no, Hose=full\) of its"),
    ],
    ids=lambda value: value[-20:],
)
def test_refusals(text, old, new, message):
    with pytest.raises(InvalidModelError, match=message):
        read(edited(text, old, new))
