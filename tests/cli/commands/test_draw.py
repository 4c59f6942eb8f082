from pathlib import Path

import pytest

from beliefd_server.examples import FLU
from tests.cli.running import run
from tests.client.display.pictures import cards_of, highlighted

README_PICTURE = Path(__file__).parents[3] / "docs" / "images" / "flu.svg"


def test_the_picture_in_the_docs_shows_todays_answer(tmp_path):
    output = tmp_path / "flu.svg"
    assert run("draw", FLU, "-e", "Fever=high", "-e", "Cough=yes", "-o", output).code == 0
    drawn, committed = (cards_of(path.read_text("utf-8")) for path in (output, README_PICTURE))
    assert drawn == committed


def test_a_path_within_a_neighbourhood():
    options = ["--path", "Aches", "Cold", "--given", "Season,Cough", "--around", "Swab"]
    svg = run("draw", FLU, *options, "--depth", 0, "--no-bars").out
    assert highlighted(svg) == {"Aches", "Flu", "Cough", "Cold"}
    assert set(cards_of(svg)) == highlighted(svg) | {"Swab"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-o", "flu.png"], "pictures are SVG"),
        (["--given", "Flu"], "needs --path"),
        (["--around", "Fevr"], "did you mean 'Fever'"),
        (["--no-bars", "-e", "Fever=hot"], "has no state 'hot'"),
        (["--path", "Flu", "Cold", "-e", "Fever=mild,high"], "plain evidence"),
    ],
)
def test_a_mistake_gets_a_message(options, message):
    outcome = run("draw", FLU, *options)
    assert outcome.code
    assert message in outcome.err
