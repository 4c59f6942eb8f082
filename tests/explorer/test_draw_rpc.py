"""The picture that the server draws for the explorer."""

import pytest

import beliefd
from beliefd.display.picture import draw
from beliefd.encoding.evidence import add_findings
from beliefd.v1.pictures_pb2 import DrawRequest
from beliefd_server import limits
from beliefd_server.examples import FLU
from tests.client.display.pictures import cards_of, corners_of
from tests.explorer import models


def ask(model, evidence=None, do=None, **fields):
    request = DrawRequest(model=model.reference, **fields)
    add_findings(request.evidence, evidence)
    add_findings(request.do, do)
    return model._link.call_now(request, None)


def test_it_is_the_picture_that_the_client_draws(local):
    flu = local.register("flu", FLU)
    evidence = {"fever": {"mild", "high"}, "Swab": {"positive": 0.7, "negative": 0.1}}
    answer = ask(flu, evidence, {"Cold": "no"}, around=["Flu"], depth=1)
    assert answer.svg == draw(flu, evidence, do={"Cold": "no"}, around="Flu", depth=1).svg
    assert list(answer.variables) == list(cards_of(answer.svg))
    assert ask(flu, between=["Aches", "Cold"]).svg == draw(flu, between=("Aches", "Cold")).svg


@pytest.mark.parametrize(
    ("network", "evidence", "do"),
    [
        (models.mixed, {"Temp": 38.5}, {"Age": 60}),
        (models.umbrella, {"Umbrella": "take"}, {"Sky": "grey"}),
    ],
)
def test_evidence_moves_no_card(local, network, evidence, do):
    model = local.register("m", network())
    before, after = ask(model).svg, ask(model, evidence, do).svg
    assert cards_of(before) != cards_of(after)
    assert corners_of(before) == corners_of(after)


def test_a_diagram_has_the_bars_of_its_best_policy(local):
    answer = ask(local.register("m", models.umbrella()))
    assert answer.model.followed_policy == ["Umbrella"]
    assert cards_of(answer.svg)["Umbrella"][2:4] == ["take", "41.0%"]  # P(grey)


def test_a_large_network_is_refused_and_a_large_neighbourhood_is_cut(local):
    star = local.register("star", models.star(limits.MAX_DRAWN))
    with pytest.raises(beliefd.QueryTooLargeError, match="around"):
        ask(star)
    answer = ask(star, around=["Ray99"])
    assert len(answer.variables) == limits.MAX_NEIGHBOURS
    assert {"Ray99", "Hub"} < set(answer.variables)
    assert cards_of(answer.svg)["Hub"][1] == "linked to 131 more"


def test_a_path_needs_two_ends(local):
    with pytest.raises(beliefd.InvalidQueryError, match="two variables"):
        ask(local.register("flu", FLU), between=["Flu"])
