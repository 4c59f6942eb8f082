from types import SimpleNamespace

import pytest

from beliefd import InvalidQueryError
from beliefd_server.cli.common.findings import read_findings, read_names

MODEL = SimpleNamespace(
    variables={
        "X": ("a", "b", "c"),
        "CO2": ("<7.5", ">=7.5"),
        "Age": ("[0,5)", "[5,10)", "[10,20]"),
        "Time": ("12:30", "13:00"),
        "x>=1": ("yes", "no"),
        "Pair": ("a", "b", "a,b"),
        "Height, cm": ("low", "high"),
        "Café": ("é", "e"),
        "P": ("q=r", "s"),
        "P=q": ("r", "t"),
    }
)


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("X=a", {"X": "a"}),
        ("X=a,b", {"X": {"a", "b"}}),
        ("x=A, b", {"x": {"A", " b"}}),
        ("X=a:0.8,b:2e-1,c:0", {"X": {"a": 0.8, "b": 0.2, "c": 0}}),
        ("CO2=>=7.5", {"CO2": ">=7.5"}),
        ("CO2=<7.5:1,>=7.5:3", {"CO2": {"<7.5": 1, ">=7.5": 3}}),
        ("Age=[0,5)", {"Age": "[0,5)"}),
        ("Age=[0,5),[10,20]", {"Age": {"[0,5)", "[10,20]"}}),
        ("Time=12:30", {"Time": "12:30"}),
        ("Time=12:30:1,13:00:2", {"Time": {"12:30": 1, "13:00": 2}}),
        ("x>=1=yes", {"x>=1": "yes"}),
        ("Pair=a,b", {"Pair": "a,b"}),
        ("Cafe\u0301=e\u0301,e", {"Cafe\u0301": {"e\u0301", "e"}}),
        ("P=q=t", {"P=q": "t"}),
        ('{"Pair": ["a", "b"], "X": null}', {"Pair": ["a", "b"], "X": None}),
    ],
)
def test_the_models_names_decide_how_a_finding_reads(word, expected):
    assert read_findings(MODEL, [word]) == expected


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["X"], "write VARIABLE=STATE"),
        (["X=a", "X=b"], "'X' is given twice"),
        (["X=a:1,a:2"], "'a' is given twice"),
        (['{"X": "a", "X": "b"}'], "'X' is given twice"),
        (["X=a:1,b"], "a likelihood, or none"),
        (["X=a,Pair=b"], "each finding needs its own -e"),
        (["P=q=r"], "may be about 'P' or 'P=q'"),
        (['{"X": a}'], "cannot read the evidence as JSON"),
    ],
)
def test_what_cannot_be_read_one_way_is_refused(words, message):
    with pytest.raises(InvalidQueryError, match=message):
        read_findings(MODEL, words)


def test_plain_words_need_no_call():
    assert read_findings(None, ["X=a", "Y=<7.5"]) == {"X": "a", "Y": "<7.5"}
    assert read_names(None, ["X", "Y"]) == ["X", "Y"]


def test_a_list_of_names_splits_only_between_names():
    assert read_names(MODEL, ["X,Height, cm,Age", "x>=1"]) == ["X", "Height, cm", "Age", "x>=1"]
