from math import inf

import pytest

from beliefd.errors import InvalidModelError
from tests.formats.samples import GARDEN, NET, edited, read

HOSE = 'states = ("full" "drip" "off");'


def test_rows_are_weights():
    network = read(edited(NET, "0.25 0.25 0.5", "10 10 20"))

    assert network.digest == GARDEN.digest
    assert "'Hose'" in network.notes[0]


def test_a_class_without_instances_is_a_plain_network():
    text = "class garden { inputs = (); outputs = (Wet);\n" + NET.partition("\n")[2] + "} % garden"

    assert read(text).digest == GARDEN.digest


@pytest.mark.parametrize(
    ("fields", "states", "edges"),
    [
        (r'states = ("a \"b\"" "50%" "c\\");', ('a "b"', "50%", "c\\"), None),
        ("states = ([0;1[ [1;2[ [2;3] );", ("[0;1[", "[1;2[", "[2;3]"), None),
        ("states = (low 1 2.5);", ("low", "1", "2.5"), None),
        ('states = ("" "" "");', ("0", "1", "2"), None),
        (
            'states = ("" "" ""); subtype = number; state_values = (2 1 0.5);',
            ("2", "1", "0.5"),
            None,
        ),
        (
            f"{HOSE} subtype = interval; state_values = (0 1 2 4);",
            ("full", "drip", "off"),
            (0, 1, 2, 4),
        ),
        (
            'states = ("" "" ""); subtype = interval; state_values = (-infinity 0 2.5 infinity);',
            ("< 0", "0 to 2.5", ">= 2.5"),
            (-inf, 0, 2.5, inf),
        ),
    ],
)
def test_kinds_of_state(fields, states, edges):
    hose = read(edited(NET, HOSE, fields)).variables[1]

    assert (hose.states, hose.edges) == (states, edges)


def test_a_boolean_node_without_labels():
    text = edited(NET, 'states = ("yes" "no");', 'states = ("" ""); subtype = boolean;')

    assert read(text).variables[0].states == ("false", "true")


@pytest.mark.parametrize(("expressions", "noted"), [("Distribution (1, 4)", True), (" ", False)])
def test_a_table_beside_expressions(expressions, noted):
    fields = f"model_nodes = (); model_data = ({expressions}); data = ( 0.2"

    network = read(edited(NET, "data = ( 0.2", fields))

    assert network.digest == GARDEN.digest
    assert ("saved tables of 'Rain'" in "".join(network.notes)) == noted


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("discrete node", "function", "line 3: 'Hose' is a function node"),
        ("discrete node", "discrete function", "line 3: 'Hose' is a function node"),
        ("discrete node", "knot", "line 3: .*did not expect 'knot Hose'"),
        ("node Wet", "class a { instance b : c () {} } node Wet", "object-oriented"),
        ("node_size", "node A { }; node_size", "GeNIe's old dsl format"),
        ("0.4 0.6", "0 0", r"line 13: .*\(Rain=no, Hose=drip\) sums to 0"),
        ("data = ( 0.2 0.8 );", "", "line 5: variable 'Rain': its potential has no `data`"),
        ("data = ( 0.2 0.8 );", "model_data = ( Binomial (1, 0.8) );", "expressions"),
        ("data = ( 0.2 0.8 );", "model_data = ( Binomial (1, 0.8) ); data = (1 1);", "expressions"),
        ("data = ( 0.2 0.8 );", "data = (1 1); data = (1 2);", "`data` twice"),
        ("(Wet | Rain Hose)", "(Wet Rain | Hose)", "line 7: .* must read"),
        (HOSE, f"{HOSE} subtype = interval; state_values = (0 1 2);", "need 4 edges, not 3"),
    ],
)
def test_refusals(old, new, message):
    with pytest.raises(InvalidModelError, match=message):
        read(edited(NET, old, new))
