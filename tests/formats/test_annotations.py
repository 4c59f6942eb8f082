"""What an author wrote beside the numbers is read from each format, and written where it fits."""

from dataclasses import replace

import numpy as np
import pytest

from beliefd import InvalidModelError
from beliefd_server.formats import parse_network, write_network
from beliefd_server.network import Network, Table, Variable
from beliefd_server.network.annotations import Annotations

XDSL = b"""<?xml version="1.0" encoding="ISO-8859-1"?>
<smile version="1.0" id="n"><nodes>
<cpt id="Leak" diagtype="target"><state id="no"/><state id="yes" fault="true"/>
  <probabilities>0.9 0.1</probabilities></cpt>
<cpt id="Gauge" diagtype="observation"><state id="low"/><state id="ok"/><parents>Leak</parents>
  <probabilities>0.1 0.9 0.8 0.2</probabilities></cpt>
<cpt id="Smell" diagtype="observation"><state id="no"/><state id="yes"/><parents>Leak</parents>
  <probabilities>0.9 0.1 0.3 0.7</probabilities></cpt>
</nodes>
<observationcost><node id="Gauge"><cost>12.5</cost></node>
  <node id="Smell"><parents>Gauge</parents><cost>1 2</cost></node></observationcost>
<extensions><genie version="1.0" app="GeNIe 4" name="n">
<node id="Leak"><name>Fuite d'\xe9tanch\xe9it\xe9</name><position>10 20 91 60</position>
  <comment>One\\ntwo &amp; three</comment></node>
<submodel id="s"><name>Tests</name><position>0 0 9 9</position>
  <node id="Gauge"><name>Gauge</name><position>10 20 90 60</position></node></submodel>
</genie></extensions></smile>"""
HUGIN = b"""net { } node A { label = "Caf\xe9"; position = (30 200); states = ("a" "b");
HR_Desc = "Say \\"hi\\"; 5% of\\nthem"; } node B { label = ""; label = "Bee"; position = (60 50);
states = ("a" "b"); diagnosistype = "OBSERVATION"; }
potential (A) { data = (1 1); } potential (B) { data = (1 1); }"""
NETICA = b"""bnet n { node A { states = (a, b); probs = (0.5, 0.5); title = "The A";
comment = "Long \\
    line"; visual V1 { center = (96, 42); }; }; };"""
XMLBIF = b"""<BIF><NETWORK><VARIABLE><NAME>A</NAME><OUTCOME>a</OUTCOME>
<PROPERTY>position = (47, 42.5)</PROPERTY><PROPERTY>description = The A</PROPERTY>
<PROPERTY>comment = x = y</PROPERTY></VARIABLE>
<DEFINITION><FOR>A</FOR><TABLE>1</TABLE></DEFINITION></NETWORK></BIF>"""
BIF = b"""network n {} variable A { type discrete [1] {a}; property "position = (7, 8)" ; }
variable B { type discrete [1] {a}; property position = (nowhere); }
probability (A) { table 1; } probability (B) { table 1; }"""


def annotations_of(network):
    return [variable.annotations for variable in network.variables]


def network_with(*annotations):
    table = Table(np.array([0.5, 0.5]))
    return Network(
        Variable(f"V{at}", ("a", "b"), (), table, annotations=each)
        for at, each in enumerate(annotations)
    )


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (
            XDSL,
            [
                Annotations(
                    "Fuite d'étanchéité", "One\ntwo & three", (50.5, 40), "fault", ("yes",)
                ),
                Annotations("Gauge", position=(50, 180), role="observation", cost=12.5),
                Annotations(role="observation"),
            ],
        ),
        (
            HUGIN,
            [
                Annotations("Café", 'Say "hi"; 5% of\nthem', (30, 0)),
                Annotations("Bee", position=(60, 150), role="observation"),
            ],
        ),
        (NETICA, [Annotations("The A", "Long line", (96, 42))]),
        (XMLBIF, [Annotations("The A", "x = y", (47, 42.5))]),
        (BIF, [Annotations(position=(7, 8)), Annotations()]),
    ],
    ids=["xdsl", "hugin", "netica", "xmlbif", "bif"],
)
def test_each_format_is_read(data, expected):
    assert annotations_of(parse_network(data)) == expected


def test_a_cost_that_depends_on_other_tests_is_named_in_a_note():
    assert "costs of 'Smell'" in parse_network(XDSL).notes[0]


WRITTEN = [
    Annotations('<a> & "b"', "C:\\new\nline; 5% {x}", (-30, 75), "fault", ("b",), 0.0),
    Annotations("V1", position=(200, 310), role="observation", cost=2.5),
    Annotations(),
]


@pytest.mark.parametrize("format", ["json", "xdsl"])
def test_an_export_keeps_them_all_and_adds_none(format):
    network = network_with(*WRITTEN)
    again = parse_network(write_network(network, format))
    assert annotations_of(again) == WRITTEN
    assert again.digest == network.digest


def test_hugin_keeps_all_but_faults_and_costs():
    again = parse_network(write_network(network_with(*WRITTEN), "net"))
    assert annotations_of(again) == [replace(each, faults=(), cost=None) for each in WRITTEN]


def test_a_made_up_position_is_the_authors_once_they_move_it():
    written = write_network(network_with(Annotations()), "net")
    moved = written.replace(b"position = (100 0)", b"position = (5 0)")
    assert annotations_of(parse_network(moved)) == [Annotations(position=(5, 0))]


def test_each_annotation_changes_the_digest():
    kinds = [{}, {"title": "t"}, {"comment": "t"}, {"position": (0, 0)}, {"cost": 0}]
    kinds += [{"role": "fault"}, {"role": "fault", "faults": ("a",)}]
    assert len({network_with(Annotations(**kind)).digest for kind in kinds}) == len(kinds)


@pytest.mark.parametrize(
    ("annotations", "message"),
    [
        (Annotations(role="test"), "its role is 'test'"),
        (Annotations(cost=-1), "its cost is -1"),
        (Annotations(cost=np.nan), "its cost is nan"),
        (Annotations(position=(np.inf, 0)), "two finite numbers"),
        (Annotations(faults=("a",)), "its role must be fault"),
        (Annotations(role="fault", faults=("c",)), "'c' is not one of its states"),
    ],
)
def test_refusals(annotations, message):
    with pytest.raises(InvalidModelError, match=message):
        network_with(annotations)
