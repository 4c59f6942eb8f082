"""The network's own checks, which hold however it was made."""

import itertools
import json
from dataclasses import replace
from graphlib import TopologicalSorter

import numpy as np
import pytest

from beliefd.errors import InvalidModelError
from beliefd_server.network import Deterministic, Network, NoisyMax, Table, Transition, Variable
from beliefd_server.network.tables import full_table
from tests.formats.samples import GARDEN, JSON, random_network, read

RAIN, HOSE, WET = GARDEN.variables


def table(*rows):
    return Table(np.array(rows, float))


def test_rounded_thirds_become_thirds():
    for third in (0.3333333, 0.33):
        network = Network([replace(HOSE, distribution=table(third, third, third))])

        np.testing.assert_allclose(full_table(network, 0), 1 / 3, rtol=1e-15)
        assert len(network.notes) == 1


def test_normalising_again_changes_nothing():
    once = Network([replace(HOSE, distribution=table(0.111, 0.222, 0.666))])

    twice = Network(once.variables)

    assert (twice.digest, twice.notes) == (once.digest, ())


def test_tables_are_the_network_s_own_and_read_only():
    given = np.asfortranarray(WET.distribution.probabilities).copy("F")
    network = Network([RAIN, HOSE, replace(WET, distribution=Table(given))])

    given[:] = 0

    kept = full_table(network, 2)
    assert (kept.flags.c_contiguous, kept.flags.writeable) == (True, False)
    assert network.digest == GARDEN.digest


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"distribution": table(0.5, 0.6)}, "'Rain': the row sums to 1.1, not 1"),
        ({"distribution": table(0.5, 0.489)}, "sums to 0.989"),
        ({"distribution": table(-0.1, 1.1)}, "holds -0.1"),
        ({"distribution": table(np.nan, 1)}, "holds nan"),
        ({"distribution": table(1)}, r"shape \(1,\), and needs \(2,\)"),
        ({"distribution": Deterministic(np.array(2))}, "not one of its 2 states"),
        ({"distribution": NoisyMax((), np.array([0.5, 0.1]))}, "the row of its leak sums to 0.6"),
        ({"states": ()}, "no states"),
        ({"states": ("yes", "")}, "empty"),
        ({"states": ("yes", "n" * 1025)}, "longer than 1,024"),
        ({"name": "Hose"}, "declared twice"),
        ({"parents": ("Sky",)}, "its parent 'Sky' is not declared"),
        ({"parents": ("Hose", "Hose")}, "the parent 'Hose' is listed twice"),
        ({"parents": ("Rain",), "distribution": Table(np.eye(2))}, "cycle: Rain -> Rain"),
        ({"edges": (0, 2, 1)}, "all rise or all fall"),
        ({"edges": (0, np.nan, 1)}, "all rise or all fall"),
        ({"transition": Transition(("Hose",), np.eye(2))}, "its transition has the shape"),
    ],
)
def test_refusals(changes, message):
    with pytest.raises(InvalidModelError, match=message):
        Network([replace(RAIN, **changes), HOSE])


def test_a_long_cycle_makes_a_short_message():
    names = [f"V{number}" for number in range(5_000)]
    ring = [Variable(name, ("a",), (names[at - 1],), table([1])) for at, name in enumerate(names)]

    with pytest.raises(InvalidModelError, match=r"cycle: V0 -> V1 .{,300} -> \.\.\. -> V0$"):
        Network(ring)


def test_the_digest_is_the_same_in_every_release():
    assert GARDEN.digest == "80778b25c95c38331dc3875a8d61e45d067fdaa282bc853f8043333c7f53e454"


def test_the_structure_digest_ignores_names_and_numbers():
    renamed = Network([RAIN, HOSE, replace(WET, name="Damp")])
    renumbered = GARDEN.replacing([replace(RAIN, distribution=table(0.3, 0.7))])
    cut = GARDEN.replacing([replace(WET, parents=(), distribution=table(1, 0))])

    assert len({each.digest for each in (GARDEN, renamed, renumbered, cut)}) == 4
    assert renamed.structure_digest == renumbered.structure_digest == GARDEN.structure_digest
    assert cut.structure_digest != GARDEN.structure_digest
    assert cut.variables[1] is HOSE


@pytest.mark.parametrize("strongest_first", [False, True])
def test_a_noisy_table_is_the_sum_over_all_proposals(strongest_first):
    rng = np.random.default_rng(0)
    effects, leak = [rng.dirichlet([1] * 3, size) for size in (2, 3)], rng.dirichlet([1] * 3)
    noisy = NoisyMax(tuple(effects), leak, strongest_first)
    network = Network([RAIN, HOSE, replace(WET, states=("a", "b", "c"), distribution=noisy)])

    expected = np.zeros((2, 3, 3))
    for a, b, c in itertools.product(range(3), repeat=3):
        winner = (min if strongest_first else max)(a, b, c)
        expected[..., winner] += np.outer(effects[0][:, a], effects[1][:, b]) * leak[c]
    np.testing.assert_allclose(full_table(network, 2), expected, rtol=1e-12)


def test_a_noisy_table_keeps_tiny_probabilities():
    noisy = NoisyMax((np.array([[1, 1e-30], [1, 0]]),), np.array([1.0, 0]))

    network = Network([RAIN, replace(WET, parents=("Rain",), distribution=noisy)])

    assert full_table(network, 1)[:, 1].tolist() == [1e-30, 0]


def test_the_topological_order_that_seeded_samples_follow_is_graphlibs():
    for seed in range(20):
        variables = random_network(seed).variables
        network = Network(
            variables[at] for at in np.random.default_rng(seed).permutation(len(variables))
        )
        if any(max(own, default=0) > at for at, own in enumerate(network.parents)):
            expected = TopologicalSorter(dict(enumerate(network.parents))).static_order()
            assert network.topological_order == tuple(expected)


def test_parents_come_first_in_the_topological_order():
    for network in map(random_network, range(20)):
        place = {index: at for at, index in enumerate(network.topological_order)}

        assert all(place[p] < place[child] for child, ps in enumerate(network.parents) for p in ps)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"table": [0.5, 0.5]}, "'Wet': its table has 2 entries, and needs 12"),
        ({"table": []}, "exactly one of table, outcomes, noisy_max"),
        ({"table": [], "outcomes": ["damp"] * 6}, "the outcome 'damp' is not one of its states"),
        ({"table": [], "noisy_max": {}}, "2 parents but 0 effects"),
        ({"\ud800": []}, "there is no field"),
        ({"tabel": []}, 'no field named "tabel"'),
    ],
)
def test_refusals_of_json(changes, message):
    model = json.loads(JSON)
    model["variables"][2] |= changes

    with pytest.raises(InvalidModelError, match=message):
        read(json.dumps(model))
