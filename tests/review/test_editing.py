"""Reading a model's tables, changing them, and comparing the versions."""

import numpy as np
import pandas as pd
import pytest

import beliefd
from beliefd_server.examples import MOVING_ROBOT
from beliefd_server.formats.message import to_message
from tests.oracle import conditional_table, random_network

YES_NO = ["no", "yes"]


def garden():
    net = beliefd.Network().add("Rain", YES_NO, table=[0.8, 0.2])
    net.add("Hose", ["off", "drip", "on"], table=[0.5, 0.3, 0.2])
    wet = [[[1, 0], [0.7, 0.3], [0.1, 0.9]], [[0.2, 0.8], [0.15, 0.85], [0.01, 0.99]]]
    net.add("Wet", YES_NO, ["Rain", "Hose"], wet)
    net.add_noisy_or("Slip", YES_NO, {"Wet": {"yes": 0.3}, "Rain": {"yes": 0.1}}, leak=0.01)
    net.add_deterministic("Dry", YES_NO, ["Wet"], ["yes", "no"])
    return net.annotate("Wet", title="Wet grass", role="observation", cost=2, position=(1, 2))


def mixed():
    net = garden().add_gaussian("Mm", ["Rain"], [0, 5], variance=[0.1, 2])
    return net.add_gaussian("Soil", ["Mm", "Hose"], [1, 2, 3], [[0.5], [0.6], [0.7]], variance=1)


def diagram():
    net = garden().add_decision("Mow", YES_NO, ["Rain"])
    return net.add_utility("Joy", ["Mow", "Wet"], [[0, 1], [5, -np.inf]])


@pytest.mark.parametrize("make", [garden, mixed, diagram, lambda: MOVING_ROBOT])
def test_a_network_and_its_own_tables_register_as_the_same_content(local, make):
    model = local.register("m", make())
    net = model.network()
    assert local.register("m", net).version == 1
    for name in net.variables:
        if (table := model.table(name)).kind != "decision":
            net.set_table(name, table.values).set_table(name, table.to_pandas())
            assert len(table.to_polars()) == len(table.to_pandas())
    assert local.register("m", net).version == 1
    assert not local.diff("m@1", model)


@pytest.mark.parametrize("seed", range(5))
def test_tables_are_those_of_the_network(local, seed):
    network = random_network(np.random.default_rng(seed))
    model = local.register("m", beliefd.Network.from_message(to_message(network)))
    for index, variable in enumerate(network.variables):
        table = model.table(variable.name)
        assert (table.parents, table.states) == (variable.parents, variable.states)
        if table.kind == "noisy":
            given = *variable.distribution.effects, variable.distribution.leak
            assert all(map(np.array_equal, [*table.strengths.values(), table.leak], given))
        else:
            assert np.array_equal(table.values, conditional_table(network, index))


def test_a_frame_is_labelled(local):
    model = local.register("m", garden())
    assert model.table("wet").to_pandas().loc[("no", "drip"), "yes"] == 0.3
    assert model.table("Slip").to_pandas().loc[("Wet", "yes"), "yes"] == 0.3


@pytest.mark.parametrize("child", ["Wet", "Slip", "Dry", "Mm", "Soil"])
def test_a_new_edge_changes_no_number_and_can_be_taken_back(local, child):
    net = mixed().add("Sun", ["a", "b", "c"], table=[0.2, 0.3, 0.5])
    before = local.register("m", net)
    found = local.diff(before, local.register("m", net.add_edge("Sun", child)))
    assert (found.added_edges, found.changed_tables) == ([("Sun", child)], {})
    net.remove_edge("Sun", child, state=None if child == "Slip" else "b")
    assert not local.diff(before, local.register("m", net))


def test_a_removed_parent_is_averaged_out(local):
    before, after = local.register("m", garden()), local.register("m", garden().remove("Rain"))
    assert after.table("Wet").values[0] == pytest.approx([0.6, 0.4])
    found = local.diff(before, after)
    assert found.removed_variables == ["Rain"]
    assert found.removed_edges == [("Rain", "Wet"), ("Rain", "Slip")]
    assert found.changed_tables == pytest.approx({"Wet": 0.4, "Slip": 0.1})
    assert after.describe().titles == {"Wet": "Wet grass"}


def test_renaming_reaches_children_and_transitions(local):
    net = local.register("m", MOVING_ROBOT).network()
    first = next(iter(net.variables))
    described = local.register("m", net.rename(first, "Where")).describe()
    assert (next(iter(described.variables)), described.previous["Where"]) == ("Where", ("Where",))


def test_a_diff_matches_parents_and_states_by_name(local):
    net = garden()
    wet = net.table("Wet").values
    net.set_table("Wet", wet.transpose(1, 0, 2), parents=["Hose", "Rain"])
    net.set_table("Rain", [0.25, 0.75], states=["yes", "no"]).remove("Slip")
    net.annotate("Wet", title=None)
    found = local.diff(local.register("m", garden().remove("Slip")), local.register("m", net))
    assert found.changed_tables == pytest.approx({"Rain": 0.05})
    assert found.changed_states == {"Rain": (("no", "yes"), ("yes", "no"))}
    assert found.other_changes == {"Wet": ["title"]}


def test_the_cases_that_move_most_and_those_that_fail(local):
    local.register("m", garden())
    local.register("m", garden().set_probability("Wet", "yes", {"Rain": "no", "Hose": "off"}, 0.4))
    rows = {"Hose": ["on", "off", None, "off", "flood"], "Rain": [None, "no", None, "yes", None]}
    found = local.diff("m@1", "m@2", rows, targets="Wet")
    assert [(each.row, each.change) for each in found.cases] == [
        (1, pytest.approx(0.4)),
        (2, pytest.approx(0.16)),
    ]
    assert list(found.errors["after"]) == [4]


def test_cases_that_can_be_read_only_once_reach_both_versions(local):
    local.register("m", garden())
    local.register("m", garden().set_table("Rain", [0.5, 0.5]))
    found = local.diff("m@1", "m@2", iter([{"Hose": "on"}]), targets="Rain")
    assert [each.change for each in found.cases] == [pytest.approx(0.3)]


@pytest.mark.parametrize(
    ("name", "shuffle"),
    [
        *((name, lambda frame: frame[::-1]) for name in ("Wet", "Slip", "Dry", "Soil")),
        *((name, lambda frame: frame.iloc[:, ::-1]) for name in ("Wet", "Slip", "Dry", "Soil")),
        ("Wet", lambda frame: frame.swaplevel().sort_index()),
        ("Wet", lambda frame: frame.swaplevel().sort_index().rename_axis([None, None])),
        ("Dry", lambda frame: frame.T),
    ],
)
def test_a_frame_in_another_order_is_not_read_by_position(name, shuffle):
    with pytest.raises(beliefd.InvalidModelError, match="in another order"):
        mixed().set_table(name, shuffle(mixed().table(name).to_pandas()))


def test_nor_is_a_transition_in_another_order():
    frame = pd.DataFrame([[0.9, 0.1], [0.2, 0.8]], YES_NO, YES_NO)
    with pytest.raises(beliefd.InvalidModelError, match="in another order"):
        garden().add_transition("Rain", ["Rain"], frame[::-1]).to_message()
    with pytest.raises(beliefd.InvalidModelError, match="in another order"):
        garden().add_transition("Rain", ["Rain"], frame).set_transition("Rain", frame[::-1])


def test_a_new_table_cannot_move_the_axes_of_a_transition_or_the_bins():
    net = garden().add_transition("Wet", [], garden().table("Wet").values)
    with pytest.raises(beliefd.InvalidModelError, match="add_edge and remove_edge"):
        net.set_table("Wet", np.full((2, 3, 2), 0.5), parents=["Dry", "Hose"])
    net.add("Heat", ["low", "high"], table=[0.4, 0.6], edges=[0, 20, 40])
    with pytest.raises(beliefd.InvalidModelError, match="keep their order"):
        net.set_table("Heat", [0.6, 0.4], states=["high", "low"])
    assert net.set_table("Heat", [0.4, 0.6], states=["low", "hot"]).variables["Heat"][1] == "hot"


def dynamic():
    later = np.random.default_rng(0).dirichlet([1, 1], (3, 2, 2, 3))
    return garden().add_transition("Wet", ["Hose", "Wet"], later)


@pytest.mark.parametrize("make", [mixed, diagram, dynamic])
@pytest.mark.parametrize(
    ("name", "order"), [("Hose", [1, 2, 0]), ("Rain", [1, 0]), ("Wet", [1, 0])]
)
def test_a_state_that_moves_keeps_its_numbers_everywhere(local, make, name, order):
    table = make().table(name)
    states = [table.states[at] for at in order]
    moved = make().set_table(name, table.values[..., order], states=states)
    found = local.diff(local.register("m", make()), local.register("m", moved))
    assert (list(found.changed_states), found.changed_tables) == ([name], {})


def test_labels_tell_a_full_table_from_as_many_strengths():
    net = garden().add_noisy_or("Mud", YES_NO, {"Rain": {"yes": 0.3}, "Hose": {"on": 0.1}})
    full = net.table("Wet").to_pandas()
    assert full.shape == net.table("Mud").values.shape
    assert np.array_equal(net.set_table("Mud", full).table("Mud").values, net.table("Wet").values)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda net: net.set_table("Wett", [1]), "did you mean 'Wet'"),
        (lambda net: net.set_table("Wet", np.ones((3, 2, 2))), r"need \(2, 3, 2\)"),
        (lambda net: net.set_table("Rain", [1, 0], states="abc"), "states are a list"),
        (lambda net: net.set_table("Rain", [1, 0], states=[1, 2, 3]), r"need \(3,\)"),
        (lambda net: net.set_probability("Wet", "yes", {"Rain": "no"}, 0.5), "each of its parents"),
        (lambda net: net.set_probability("Rain", "yes", None, 1.5), "from 0 to 1"),
        (lambda net: net.set_probability("Dry", "maybe", {"Wet": "no"}, 1), "no state 'maybe'"),
        (lambda net: net.add_edge("Slip", "Rain"), "cycle"),
        (lambda net: net.add_edge("Rain", "Wet"), "already"),
        (lambda net: net.remove_edge("Hose", "Rain"), "no edge"),
        (lambda net: net.rename("Hose", "Rain"), "already"),
        (lambda net: net.annotate("Hose", cost="much"), "cannot be its cost"),
    ],
)
def test_a_refused_change_leaves_the_network_as_it_was(edit, message):
    net = garden()
    with pytest.raises(beliefd.InvalidModelError, match=message):
        edit(net)
    assert (net.to_message(), net.variables) == (garden().to_message(), garden().variables)
