import numpy as np
import pytest

from beliefd import InvalidQueryError
from tests.learning.samples import LAWN, LAWN_SKELETON, draw
from tests.oracle import network_of, random_network

DATA = draw(LAWN, 4_000, seed=1)


@pytest.fixture(params=["search", "pc"])
def learn(request, local):
    return lambda data=DATA, **options: local.learn_structure(
        "m", data, method=request.param, **options
    )


@pytest.mark.parametrize("blanks", [0, 0.2])
def test_the_graph_is_found_as_far_as_data_can_tell(learn, blanks):
    fit = learn(draw(LAWN, 4_000, seed=1, blanks=blanks))
    assert fit.skeleton == LAWN_SKELETON
    assert set(fit.directed) == {("Rain", "Wet"), ("Sprinkler", "Wet"), ("Wet", "Slip")}
    assert len(fit.undirected) == 2
    assert fit.model.independence("Rain", "Sprinkler", given="Cloudy").independent
    assert fit.model.posterior("Wet", {"Rain": 1})["Wet"]["1"] == pytest.approx(0.83, abs=0.03)
    assert (fit.rows, fit.converged) == (4_000, True)


def test_pc_gives_the_separating_sets(local):
    data = DATA | {"Coin": [0, 1] * 2_000}
    fit = local.learn_structure("m", data, method="pc", test="chi2")
    sets = fit.separating_sets
    assert sets["Rain", "Sprinkler"] == sets["Sprinkler", "Rain"] == ("Cloudy",)
    assert sets["Cloudy", "Wet"] == ("Rain", "Sprinkler")
    assert sets["Coin", "Wet"] == ()
    assert ("Rain", "Wet") not in sets
    assert len(sets) == len(list(sets)) == 10


@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_the_columns_does_not_matter(learn, seed):
    rng = np.random.default_rng(seed)
    data = draw(random_network(rng, variables=14, kinds=False), 300, seed, blanks=0.1 * (seed > 1))
    shuffled = {name: data[name] for name in rng.permutation(list(data)).tolist()}
    one, other = learn(data), learn(shuffled)
    assert len(one.edges) > 3
    assert (one.edges, one.undirected) == (other.edges, other.undirected)
    assert one.separating_sets == other.separating_sets
    assert list(other.model.variables) == list(shuffled)


def test_a_constant_column_stays_alone(learn):
    fit = learn(DATA | {"Planet": ["Earth"] * 4_000})
    assert fit.model.variables["Planet"] == ("Earth",)
    assert fit.skeleton == LAWN_SKELETON


def test_a_single_column_is_a_model(learn):
    assert learn({"X": [0, 1, 1]}).model.posterior("X")["X"]["1"] == pytest.approx(0.6)


def test_required_edges_are_never_reversed_or_removed(learn):
    required = {("Wet", "Rain"), ("Slip", "Cloudy")}
    assert required <= set(learn(required=required).directed)


def test_a_forbidden_edge_may_only_run_the_other_way(learn):
    assert ("Rain", "Cloudy") in learn(forbidden=[("Cloudy", "Rain")]).directed
    fit = learn(forbidden=[("Wet", "Slip"), ("Slip", "Wet")])
    assert ("Slip", "Wet") not in fit.skeleton


def test_no_edge_runs_back_through_the_tiers(learn):
    tiers = [["Slip"], ["Wet", "Rain"], ["Cloudy"]]
    tier = {name: at for at, names in enumerate(tiers) for name in names}
    edges = [edge for edge in learn(tiers=tiers).edges if "Sprinkler" not in edge]
    assert ("Slip", "Wet") in edges
    assert all(tier[parent] <= tier[child] for parent, child in edges)


@pytest.mark.parametrize("cap", [0, 1])
def test_the_cap_on_parents_holds(learn, cap):
    parents = learn(max_parents=cap).model.describe().parents
    assert max(map(len, parents.values())) == cap


def test_pc_drops_the_weaker_parent_and_says_so(local):
    network = network_of(
        A=([], [0.5, 0.5]),
        B=([], [0.5, 0.5]),
        C=(["A", "B"], [[[0.9, 0.1], [0.3, 0.7]], [[0.7, 0.3], [0.1, 0.9]]]),
    )
    fit = local.learn_structure("m", draw(network, 2_000), method="pc", max_parents=1)
    assert fit.edges == [("B", "C")]
    assert "'A - C'" in fit.notes[0]
    assert ("A", "C") not in fit.separating_sets


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"required": [("Rain", "Wet")], "forbidden": [("Rain", "Wet")]}, "also forbidden"),
        ({"required": [("Rain", "Wet"), ("Wet", "Rain")]}, "form a cycle"),
        ({"required": [("Rain", "Rain")]}, "form a cycle"),
        ({"required": [("Wet", "Rain")], "tiers": [["Rain"], ["Wet"]]}, "against the tiers"),
        ({"required": [("Rain", "Wet"), ("Slip", "Wet")], "max_parents": 1}, "required to have 2"),
        ({"tiers": [["Rain"], ["Rain"]]}, "more than one tier"),
        ({"forbidden": [("Rain", "Snow")]}, "no column 'Snow'"),
        ({"score": "bdeu", "alpha": 0.1}, "has no effect"),
    ],
)
def test_contradictions_are_refused(learn, options, message):
    with pytest.raises(InvalidQueryError, match=message):
        learn(**options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "magic"}, "'search' or 'pc'"),
        ({"method": "pc", "alpha": 5}, "between 0 and 1"),
        ({"score": "bdeu", "equivalent_sample_size": 0}, "equivalent_sample_size"),
    ],
)
def test_bad_options_are_refused(local, options, message):
    with pytest.raises(InvalidQueryError, match=message):
        local.learn_structure("m", DATA, **options)
