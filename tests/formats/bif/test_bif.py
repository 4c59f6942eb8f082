import re

import pytest

from beliefd.errors import InvalidModelError
from tests.formats.samples import BIF, DSC, GARDEN, edited, read

ROWS = BIF[BIF.index("  (yes, full)") : BIF.rindex("}")]
BY_COLUMNS = "table 0.99 0.9 0.8 0.7 0.4 0.05 0.01 0.1 0.2 0.3 0.6 0.95;\n"

DIALECTS = {
    "a table, with the child slowest": edited(BIF, ROWS, BY_COLUMNS),
    "quotes, and no bar or commas": re.sub(
        r"\b(Rain|Hose|Wet|yes|no|full|drip|off)\b", r'"\1"', re.sub("[|,]", "", BIF)
    ),
    "a default row": edited(BIF, "(no, drip)", "default"),
    "default for a root": BIF.replace("table", "default"),
    "comments between numbers": edited(BIF, "0.7, 0.3;", "0.7, /* a; } */ // 0.5\n 0.3;"),
    "one block around it all": edited(BIF, "}\n", "") + "}",
    "no network block": edited(BIF, "network garden {\n}\n", ""),
    "a property without a semicolon": BIF.replace("{\n", '{\n  property a = "b; }"\n'),
    "a property with a link": BIF.replace("{\n", "{\n  property at = http://example.org;\n"),
    "a property with brackets": BIF.replace("{\n", "{\n  property at = (1, 2) {a};\n"),
    "tables before variables": BIF[BIF.index("probability") :] + BIF[: BIF.index("probability")],
    "one line": " ".join(BIF.split()),
    "no spaces": re.sub(r"\s*([^\w\s.])\s*", r"\1", BIF),
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_dialects(dialect):
    assert read(DIALECTS[dialect]).digest == GARDEN.digest


@pytest.mark.parametrize("word", ["0.7_0", "٠.٧", "0x1p-1", "0.7f"])
@pytest.mark.parametrize("padding", [0, 2_000])
def test_short_and_long_tables_refuse_the_same_words(word, padding):
    line = BIF.count("\n", 0, BIF.index("0.7, 0.3;")) + 1

    with pytest.raises(InvalidModelError, match=f"line {line}: .*{word}. is not a number"):
        read(edited(BIF, "0.7, 0.3;", f"{word},{' ' * padding} 0.3;"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("network a {\n}\n}", "line 3: not valid BIF: did not expect '}'"),
        ("network a {\n\n", "line 1: not valid BIF: the file ends too early"),
        ("variable\na\n;", "line 3: not valid BIF: did not expect ';'"),
        ("variable a {\n table 1;\n}", "line 2: not valid BIF: did not expect 'table 1;'"),
        ("probability\n(a)\n", "line 2: not valid BIF: the file ends too early"),
    ],
)
def test_a_syntax_error_names_the_line_of_the_part_at_fault(text, message):
    with pytest.raises(InvalidModelError, match=re.escape(message)):
        read(text)


@pytest.mark.parametrize(
    "states",
    [
        ("<5", "12+", "Asy/Patch"),
        ("[0_0.4]", "(0.4_0.8]", "(0.8_1]"),
        ("(0, 1]", "(1, 2]", "(2, 3]"),
        ("not known", "(1,2]", "high (2, or more)"),
        ("very high", "Very high", "élevé"),
        ("property", "table", "default"),
    ],
)
def test_states_without_quotes(states):
    text = BIF.replace("full", states[0]).replace("drip", states[1]).replace("off", states[2])

    hose, wet = read(text).variables[1:]

    assert hose.states == states
    assert (wet.distribution.probabilities == GARDEN.variables[2].distribution.probabilities).all()


def test_a_variable_name_with_a_space():
    assert read(BIF.replace("Hose", "Garden hose")).variables[2].parents == ("Rain", "Garden hose")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "  (no, drip) 0.4, 0.6;\n",
            "",
            r"line 18: .*'Wet': the row \(Rain=no, Hose=drip\) is miss",
        ),
        ("(no, drip)", "(no, full)", r"line 22: .*the row \(Rain=no, Hose=full\) is given twice"),
        ("(no, drip)", "(no, trickle)", "line 22: .*'trickle' for 'Hose', not one of 'full'"),
        ("(no, drip)", "(no)", "line 22: .*one state for each of its 2 parents"),
        ("0.4, 0.6", "0.5, 0.6", r"line 22: .*\(Rain=no, Hose=drip\) sums to 1.1, not 1"),
        ("0.4, 0.6", "0.4, 0.3, 0.3", r"line 22: .*Hose=drip\) must have 2 numbers, not 3"),
        ("0.4, 0.6", "0,4 0,6", "must have 2 numbers, not 4"),
        ("0.4, 0.6;", "0.4, 0.6", "line 22: .*the label"),
        ("(no, drip)", "table", "both a whole table and single rows"),
        ("Rain, Hose )", "Rain, Tap )", "line 18: .*its parent 'Tap' is not declared"),
        ("( Rain ) {\n  table", "( Rain | Wet ) {\n  default", "cycle: Rain -> Wet -> Rain"),
        (
            "( Hose ) {\n  table 0.25, 0.25,",
            "( Rain ) {\n table 0.5,",
            "two tables, the first on line 12",
        ),
        ("probability ( Rain ) {\n  table 0.2, 0.8;\n}", "", "line 3: .*'Rain': it has no table"),
        ("[ 3 ]", "[ 2 ]", "line 7: .*declares 2 states, but lists 3"),
        ("discrete [ 3 ] { full, drip, off }", "continuous", "'Hose' is a continuous variable"),
        ("(no, drip)", "property function max; default", "terms of the function 'max'"),
        ("variable Hose", "varible Hose", "line 6: not valid BIF: did not expect 'varible Hose {'"),
        ("variable Hose", "/* variable Hose", "line 6: a comment starts here, and never ends"),
    ],
)
def test_refusals(old, new, message):
    with pytest.raises(InvalidModelError, match=message):
        read(edited(BIF, old, new))


def test_a_default_row_cannot_fill_a_table_past_the_limit():
    names = [f"V{number}" for number in range(40)]
    text = "".join(f"variable {name} {{ type discrete [2] {{ a, b }}; }}" for name in names)

    with pytest.raises(InvalidModelError, match="1,099,511,627,776 entries"):
        read(text + f"probability ( {' '.join(names)} ) {{ default 0.5 0.5; }}")


def test_dsc_labels_are_positions_even_where_states_are_numbers():
    wet = read(edited(DSC, '"yes", "no"', '"1", "0"')).variables[2]

    assert wet.distribution.probabilities[0, 0, 0] == 0.99


@pytest.mark.parametrize(
    "header",
    ['belief network "a"\nproperties { type cost = real; }\n', 'network "a" { version is 1; }\n'],
)
def test_dsc_headers(header):
    assert read(header + DSC.partition("\n")[2]).digest == GARDEN.digest
