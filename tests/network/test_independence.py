from itertools import combinations, pairwise
from random import Random

import networkx
import numpy as np
import pytest

from beliefd.errors import InvalidQueryError
from beliefd_server.network import Network, Table, Transition, Variable
from beliefd_server.network.independence import (
    Independence,
    independence,
    markov_blanket,
    separator,
)
from tests.network.graphs import graph, random_arcs

NAMES = "ABCDEFGH"
BURGLARY = graph(["BA", "EA", "AF", "AL"])


@pytest.mark.parametrize(
    ("x", "y", "given", "expected"),
    [
        ("B", "E", "", Independence(True, [], ["A"])),
        ("B", "E", "L", Independence(False, ["B", "A", "E"], [])),
        ("F", "L", "", Independence(False, ["F", "A", "L"], [])),
        ("F", "L", "A", Independence(True, [], ["A"])),
        ("BE", "FL", "A", Independence(True, [], ["A"])),
    ],
)
def test_burglary(x, y, given, expected):
    assert independence(BURGLARY, x, y, given) == expected


def test_a_descendant_opens_a_collider():
    network = graph(["AC", "BC", "CD"])
    assert independence(network, "A", "B").independent
    assert not independence(network, "A", "B", "D").independent
    assert separator(network, "A", "B") == []
    assert separator(network, "A", "C") is None


def test_the_separator_is_smallest_and_not_just_minimal():
    assert separator(graph(["AX", "AB", "BX", "CB", "CY"]), "X", "Y") == ["C"]


def test_blockers_leave_out_what_is_on_no_path():
    network = graph(["XM", "MY", "XC", "DC", "GX", "HG"], alone="Z")
    assert independence(network, "X", "Y", "MG").blockers == ["M"]
    assert independence(network, "X", "Z", "MG").blockers == []


def test_a_leaf_is_no_collider():
    network = graph(["XA", "XB", "AC", "BC", "YC"])
    assert independence(network, "X", "Y").blockers == ["C"]


@pytest.mark.parametrize(
    ("x", "y", "given", "message"),
    [
        ("B", "BE", "", "first set and the second set must not overlap, but both hold 'B'"),
        ("B", "E", "e", "second set and the given set must not overlap, but both hold 'E'"),
        ("", "E", "", "at least one variable on each side"),
        ("B", "Q", "", "unknown variable 'Q'"),
    ],
)
def test_a_question_without_sense_is_refused(x, y, given, message):
    with pytest.raises(InvalidQueryError, match=message):
        independence(BURGLARY, x, y, given)


def test_a_dynamic_network_is_refused_with_what_to_call():
    uniform = Table(np.full(2, 0.5))
    network = Network(
        Variable(name, ("no", "yes"), (), uniform, transition=Transition(("A",), np.eye(2)))
        for name in "AB"
    )
    for ask in (independence, separator, lambda network, x, _: markov_blanket(network, x)):
        with pytest.raises(InvalidQueryError, match="filter, smooth or most_likely_path"):
            ask(network, "A", "B")


@pytest.mark.slow
def test_a_chain_of_a_hundred_thousand():
    names = [f"V{number}" for number in range(100_000)]
    chain = graph(pairwise(names))
    first, middle, last = names[:1], [names[50_000]], names[-1:]
    assert independence(chain, first, last).open_path == names
    assert independence(chain, first, last, middle).blockers == middle
    assert len(separator(chain, first, last)) == 1
    assert markov_blanket(chain, "V7") == ["V6", "V8"]


def random_question(random):
    arcs = random_arcs(random, NAMES)
    digraph = networkx.DiGraph(arcs)
    digraph.add_nodes_from(NAMES)
    names = random.sample(NAMES, len(NAMES))
    xs, ys = ({names.pop() for _ in range(random.choice([1, 1, 2]))} for _ in "xy")
    return graph(arcs, alone=NAMES), digraph, xs, ys, names


def stops_on(digraph, path, given):
    """Where a path is blocked, by the definition."""
    for before, name, after in zip(path, path[1:], path[2:], strict=False):
        if digraph.has_edge(before, name) and digraph.has_edge(after, name):
            if not given & {name, *networkx.descendants(digraph, name)}:
                yield name
        elif name in given:
            yield name


@pytest.mark.parametrize("seed", range(4))
def test_answers_and_reasons_agree_with_listing_every_path(seed):
    random = Random(seed)
    for _ in range(150):
        network, digraph, xs, ys, others = random_question(random)
        given = set(others[: random.randrange(4)])
        paths = [
            path
            for x in xs
            for path in networkx.all_simple_paths(digraph.to_undirected(), x, ys)
            if not (xs | ys) & set(path[1:-1])
        ]
        open_paths = [path for path in paths if not any(stops_on(digraph, path, given))]
        answer = independence(network, xs, ys, given)
        assert answer.independent == (not open_paths)
        if open_paths:
            assert answer.open_path in open_paths
            assert len(answer.open_path) == min(map(len, open_paths))
        else:
            first_stops = {next(stops_on(digraph, path, given)) for path in paths}
            assert first_stops <= set(answer.blockers) <= {name for path in paths for name in path}
            assert all(name in given or digraph.in_degree(name) > 1 for name in answer.blockers)


def test_separators_and_blankets_agree_with_trying_every_set():
    random = Random(0)
    for _ in range(150):
        network, digraph, xs, ys, others = random_question(random)
        separators = [
            set(given)
            for size in range(len(others) + 1)
            for given in combinations(others, size)
            if networkx.is_d_separator(digraph, xs, ys, set(given))
        ]
        found = separator(network, xs, ys)
        if separators:
            assert set(found) in separators
            assert len(found) == len(separators[0])
        else:
            assert found is None
        assert markov_blanket(network, "A") == sorted(networkx.moral_graph(digraph)["A"])
