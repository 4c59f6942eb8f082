"""Small models, each with something that the examples lack."""

import json
from itertools import pairwise

from beliefd import Network

HOSTILE = "<img src=x onerror=alert(1)> '\"&=#\\\u200b$(id)"


def lamp():
    """Has impossible evidence."""
    network = Network().add("Power", ["on", "off"], table=[0.9, 0.1])
    return network.add("Lamp", ["lit", "dark"], ["Power"], [[0.8, 0.2], [0, 1]])


def hostile():
    network = Network().add("__proto__", ["a", "b"], table=[0.5, 0.5])
    network.add(HOSTILE, [HOSTILE, "b"], ["__proto__"], [[0.9, 0.1], [0.3, 0.7]])
    return network.annotate("__proto__", title="<b>title</b>", comment="<script>x</script>")


def mixed():
    network = Network().add("Flu", ["yes", "no"], table=[0.1, 0.9])
    network.add("Age", ["young", "old"], table=[0.5, 0.5], edges=[0, 50, 120])
    return network.add_gaussian("Temp", ["Flu"], intercept=[39, 37], variance=[0.5, 0.1])


def umbrella():
    network = Network().add("Rain", ["yes", "no"], table=[0.3, 0.7])
    network.add("Sky", ["grey", "blue"], ["Rain"], [[0.9, 0.1], [0.2, 0.8]])
    network.add_decision("Umbrella", ["take", "leave"], ["Sky"])
    return network.add_utility("Comfort", ["Rain", "Umbrella"], [[70, 0], [80, 100]])


def undirected():
    """As if learned from data that could not tell which way A - B - C runs."""
    table = [0.9, 0.1, 0.2, 0.8]
    variables = [{"name": "A", "states": ["no", "yes"], "table": [0.5, 0.5]}]
    for parent, name in pairwise("ABC"):
        links = {"parents": [parent], "undirected": [parent]}
        variables.append({"name": name, "states": ["no", "yes"], "table": table, **links})
    return json.dumps({"variables": variables}).encode()


def chain(length=1_000):
    network = Network().add("V0", ["a", "b"], table=[0.5, 0.5])
    for parent, child in pairwise(f"V{at}" for at in range(length)):
        network.add(child, ["a", "b"], [parent], [[1, 0], [0, 1]])
    return network


def star(rays=300):
    network = Network().add("Hub", ["a", "b"], table=[0.5, 0.5])
    for at in range(rays):
        network.add(f"Ray{at}", ["a", "b"], ["Hub"], [[0.9, 0.1], [0.2, 0.8]])
    return network


SERVED = lamp, hostile, mixed, umbrella, undirected, chain
