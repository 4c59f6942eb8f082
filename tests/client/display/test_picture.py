from itertools import combinations, pairwise
from random import Random

import pytest

import beliefd
from beliefd.display import picture
from beliefd.display.picture import draw
from beliefd.drawing import authored, layers
from beliefd.drawing.text_width import length, wrap
from beliefd.text.formatting import percentage
from beliefd_server.examples import BURGLARY, ROBOT
from tests.client.display.pictures import arcs_with, cards_of, corners_of, highlighted


def test_cards_show_the_posterior_and_mark_the_evidence(local):
    robot = local.register("robot", ROBOT)
    cards = cards_of(draw(robot, {"t": "y", "B": {"y": 1, "n": 1}, "X": None}).svg)
    assert cards["X"] == ["X", "t", "90.5%", "b", "9.5%"]
    assert cards["T"] == ["T", "observed", "y", "100%", "n", "0%"]
    assert cards["B"][1] == "uncertain evidence"


def test_do_cuts_the_arcs_that_lead_in(local):
    svg = draw(local.register("burglary", BURGLARY), do={"Alarm": "yes"}).svg
    assert arcs_with(svg, "stroke-dasharray", "4 4") == 2
    assert cards_of(svg)["Burglary"][2] == "1.0%"


def test_an_open_path_or_its_blockers_are_highlighted(local):
    burglary, causes = local.register("burglary", BURGLARY), ("Burglary", "Earthquake")
    blocked, opened = (draw(burglary, e, between=causes).svg for e in ({}, {"LeftCalls": "yes"}))
    assert (highlighted(blocked), arcs_with(blocked, "stroke-width", 2.6)) == ({"Alarm"}, 0)
    assert (highlighted(opened), arcs_with(opened, "stroke-width", 2.6)) == ({"Alarm", *causes}, 2)


def test_a_network_too_large_is_refused_but_a_neighbourhood_is_drawn(local):
    network = beliefd.Network()
    network.add("0", ["a", "b"], table=[0.5, 0.5])
    for parent, child in pairwise(map(str, range(picture.Limits().variables + 1))):
        network.add(child, ["a", "b"], parents=[parent], table=[[1, 0], [0, 1]])
    chain = local.register("chain", network)
    with pytest.raises(beliefd.QueryTooLargeError, match="around"):
        draw(chain)
    cards = cards_of(draw(chain, {"0": "b"}, around="50", depth=1).svg)
    assert list(cards) == ["49", "50", "51"]
    assert cards["49"] == ["49", "linked to 1 more", "a", "0%", "b", "100%"]


def test_names_are_text(local):
    network = beliefd.Network()
    network.add("<script>&\x01", ["</text>", '"é"'], table=[0.5, 0.5])
    svg = draw(local.register("odd", network), {"<script>&\x01": "</text>"}).svg
    assert cards_of(svg)[r"<script>&\x01"][2:] == ["</text>", "100%", '"é"', "0%"]


def test_of_many_states_the_most_probable_are_shown(local):
    network = beliefd.Network()
    network.add("X", list(map(str, range(51))), table=[0.01] * 50 + [0.5])
    texts = cards_of(draw(local.register("many", network)).svg)["X"]
    assert texts[-4:] == ["50", "50.0%", "(44 more)", "44.0%"]


def test_a_dynamic_model_shows_the_step_before(local):
    network = beliefd.Network()
    network.add("Rain", ["no", "yes"], table=[0.5, 0.5])
    network.add_transition("Rain", previous=["Rain"], table=[[0.7, 0.3], [0.3, 0.7]])
    cards = cards_of(draw(local.register("weather", network)).svg)
    assert cards == {"Rain": ["Rain", "no", "yes"], "Rain[t-1]": ["Rain[t-1]"]}


@pytest.mark.parametrize(
    ("value", "shown"), [(0, "0%"), (1e-9, "<0.1%"), (0.9999, ">99.9%"), (1 - 1e-16, "100%")]
)
def test_a_percentage_claims_no_false_certainty(value, shown):
    assert percentage(value) == shown


@pytest.mark.parametrize("name", ["word " * 40, "W" * 200, "患者" * 50])
def test_long_names_fit(name):
    lines = wrap(name + "end", room=10, most_lines=3)
    assert len(lines) == 3
    assert max(map(length, lines)) <= 10
    assert lines[-1].endswith("end")


@pytest.mark.parametrize("is_authored", [False, True])
def test_no_box_is_touched_by_another_and_arcs_join_their_own(is_authored):
    random, width = Random(0), 100
    for _ in range(40):
        heights = [random.randrange(20, 200) for _ in range(random.randrange(3, 25))]
        order, density = random.sample(range(len(heights)), len(heights)), random.uniform(0, 0.3)
        arcs = [arc for arc in combinations(order, 2) if random.random() < density]
        if is_authored:
            spots = [(0, 0), (9, 9), *((random.randrange(9), random.randrange(9)) for _ in heights)]
            layout = authored.lay_out(width, heights, arcs, [*spots[: len(heights) - 1], None])
        else:
            layout = layers.lay_out(width, heights, arcs)
        boxes = {at: (x, y, x + width, y + heights[at]) for at, (x, y) in layout.corners.items()}
        assert (len(boxes), set(layout.routes)) == (len(heights), set(arcs))
        assert not any(overlap(*pair) for pair in combinations(boxes.values(), 2))
        for left, top, right, bottom in boxes.values():
            assert min(left, top, layout.width - right, layout.height - bottom) > -1e-6
        for arc, route in layout.routes.items():
            for box, (x, y) in zip(arc, (route[0], route[-1]), strict=True):
                assert overlap(boxes[box], (x - 1e-6, y - 1e-6, x + 1e-6, y + 1e-6))
            passing = [
                (*top, *bottom) for top, bottom in zip(route[6::6], route[9::6], strict=False)
            ]
            assert not any(overlap(each, box) for each in passing for box in boxes.values())


def test_a_wide_layer_wraps_to_fit_a_screen():
    layout = layers.lay_out(150, [60] * 61, [(0, child) for child in range(1, 61)])
    assert layout.width < 1_900
    assert layout.height < 1_080


def test_an_authors_titles_and_arrangement_are_kept(local):
    net = beliefd.Network().add("A", ["a", "b"], table=[0.5, 0.5]).add("B", ["a"], "A", [[1], [1]])
    net.annotate("A", title="First", position=(300, 200)).annotate("B", position=(0, 0))
    model = local.register("m", net)
    own, layered = corners_of(draw(model).svg), corners_of(draw(model, positions=False).svg)
    assert own["A"][0] > own["B"][0] and own["A"][1] > own["B"][1]
    assert layered["A"][1] < layered["B"][1]
    assert cards_of(draw(model).svg)["A"][0] == "First"


def overlap(one, other):
    return all(one[axis] <= other[axis + 2] and other[axis] <= one[axis + 2] for axis in (0, 1))
