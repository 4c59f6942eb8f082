from math import inf

import numpy as np
import pytest

from beliefd.errors import InvalidModelError
from tests.formats.samples import DNE, GARDEN, WET, edited, read

PROBS = DNE[DNE.index("probs =\n") : DNE.index("  // no off")]
HOSE = "states = (full, drip, off);"
WET_STATES = "discrete = TRUE;\n    states = (yes, no);"


@pytest.mark.parametrize(
    "probs",
    [
        "(0.99, 0.01, 0.9, 0.1, 0.8, 0.2, 0.7, 0.3, 0.4, 0.6, 0.05, 0.95)",
        "(((0.99), (0.9), (0.8)), ((0.7), (0.4), (0.05)))",
        "(0.99, 0.9, 0.8, 0.7, 0.4, 0.05)",
        "(((0.99, 0.01), (0.9), (0.8)), ((0.7), (0.4, 0.6), (0.05)))",
    ],
)
def test_tables_nested_flat_and_short_of_their_last_number(probs):
    wet = read(edited(DNE, PROBS, f"probs = {probs};")).variables[2]

    np.testing.assert_allclose(wet.distribution.probabilities, WET, rtol=1e-12)


@pytest.mark.parametrize(
    ("states", "table"),
    [
        (WET_STATES, "functable = ((yes, yes, no), (yes, no, no));"),
        (WET_STATES, "functable = (#0, #0, #1, #0, #1, #1);"),
        (f"{WET_STATES} levels = (1, 0);", "functable = (1, 1, 0, 1, 0, 0);"),
        ("discrete = FALSE; levels = (0, 5, 10);", "functable = (0, 4.9, 5, 1e-3, 7, 10);"),
    ],
)
def test_function_tables(states, table):
    wet = read(edited(edited(DNE, PROBS, table), WET_STATES, states)).variables[2]

    assert wet.distribution.outcomes.tolist() == [[0, 0, 1], [0, 1, 1]]


@pytest.mark.parametrize(
    ("fields", "states", "edges"),
    [
        (
            "discrete = FALSE; levels = (0, 1, 2, INFINITY);",
            ("0 to 1", "1 to 2", ">= 2"),
            (0, 1, 2, inf),
        ),
        (f"{HOSE} discrete = FALSE; levels = (9, 5, 1, 0);", ("full", "drip", "off"), (9, 5, 1, 0)),
        (f"{HOSE} discrete = TRUE; levels = (2, 1, 0);", ("full", "drip", "off"), None),
        ("discrete = TRUE; levels = (2, 1, 0.5);", ("2", "1", "0.5"), None),
        ("states = (a, b, c,);", ("a", "b", "c"), None),
        ("numstates = 3;", ("state0", "state1", "state2"), None),
        ('statetitles = (, "a, b", "c");', ("state0", "a, b", "c"), None),
    ],
)
def test_kinds_of_state(fields, states, edges):
    hose = read(edited(DNE, HOSE, fields)).variables[1]

    assert (hose.states, hose.edges) == (states, edges)


def test_constants_and_saved_findings_are_left_out_with_a_note():
    text = edited(DNE, "node Wet {", "node Title { kind = CONSTANT; };\nnode Wet { evidence = yes;")

    network = read(text)

    assert network.digest == GARDEN.digest
    assert ["'Title'" in network.notes[0], "'Wet'" in network.notes[1]] == [True, True]


def test_a_node_inherits_from_its_class():
    text = edited(
        edited(DNE, HOSE, ""), "node Hose", f"define node Tap {{ {HOSE} }}; node Hose (Tap)"
    )

    assert read(text).digest == GARDEN.digest


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Hose { kind = NATURE", "Hose { kind = CONSTANT", "its parent 'Hose' is a constant"),
        ("node Hose { kind = NATURE", "param Hose { kind = DISCONNECTED", "line 7: .* the stub"),
        (HOSE, "discrete = FALSE;", "'Hose' is a continuous node without levels"),
        (PROBS, "probs = ((0.9, 0.1), (0.8, 0.2), (0.5, 0.5));", "must have 12 numbers, not 6"),
        (PROBS, "probs = (0.9, 0.1, 0.8, 0.2, 0.5, 0.5);", "3 full rows, and needs 6"),
        (PROBS, "", "line 8: variable 'Wet': it has no table"),
        (PROBS, 'equation = "Wet (Rain) = Rain";', "an equation but no table"),
        (PROBS, "functable = (yes, yes, no, yes, no, damp);", "the outcome 'damp'"),
        (PROBS, "probs = (0.9, 0.9, 0.8, 0.7, 1.4, 0.1);", r"\(Rain=no, Hose=drip\) sums to 1.4"),
        (PROBS, f"{PROBS} delays = ((1), (0));", "time-delay link"),
        ("(0.4, 0.6)", "(*, *)", "line 19: .*'\\*' is not a number"),
        ("node Wet", "node A { numstates = 60000; };" * 40 + "node Wet", "too large"),
    ],
)
def test_refusals(old, new, message):
    with pytest.raises(InvalidModelError, match=message):
        read(edited(DNE, old, new))
