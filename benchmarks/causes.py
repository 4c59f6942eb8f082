"""Counterfactuals, and effects past a hidden confounder, beside pyAgrum's causal models."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Annotated, NamedTuple

import numpy as np
from typer import Option

from beliefd_server import local_client
from beliefd_server.formats import write_network
from beliefd_server.network import Deterministic, Network, Provenance, Table, Variable
from benchmarks import harness
from benchmarks.harness import isolated, timed
from benchmarks.peers import plain
from benchmarks.peers.plain import PlainNetwork
from tests.servers import Server

BITS = ("no", "yes")
Case = dict[str, str]


class Task(NamedTuple):
    network: Network
    cases: list[Case]
    """What happened. With none, the question is the plain effect."""
    truths: list[float] | None = None

    @property
    def target(self) -> str:
        return self.network.variables[-1].name


def main(
    cases: Annotated[int, Option(help="For each model.")] = 30, seed: int = 0
) -> Iterator[harness.Table]:
    random, rows = np.random.default_rng(seed), []
    tasks = {
        f"counterfactual, {size} mechanisms": _mechanisms(size, cases, random)
        for size in (3, 30, 300)
    }
    tasks |= {f"front door, {size} mediators": _front_door(size, cases, random) for size in (1, 10)}
    with Server() as server, server.client() as remote, local_client() as local:
        for name, task in tasks.items():
            data = write_network(task.network, "json")
            ours, served = (_ours(each.register("causes", data), task) for each in (local, remote))
            if task.truths:
                np.testing.assert_allclose([found for _, found in ours], task.truths, atol=1e-9)
            peer = isolated(_agrum, plain(task.network), task.cases, task.target, seconds=10)
            row = {
                "question": name,
                "first, in process": 1e3 * ours[0][0],
                "in process": _median_ms(ours),
                "through a server": _median_ms(served),
            }
            if peer.values:
                row["pyAgrum"] = _median_ms(peer.values)
                row["× in process"] = _median_ms(peer.values) / _median_ms(ours)
                pairs = zip(ours, peer.values, strict=False)
                row["largest difference"] = max(abs(own - other) for (_, own), (_, other) in pairs)
            rows.append(row if peer.values else row | {"pyAgrum": peer.failure})
    method = (
        f"Median milliseconds over {cases} questions. Each mechanism is a function of the one "
        "before and of its own noise; the action and the outcome are observed. beliefd's "
        "counterfactuals are checked against a closed form. Its first question builds the twin "
        "network, which the others reuse."
    )
    yield harness.Table("causes", "Counterfactuals and effects", rows, notes=[method])


def _mechanisms(size: int, cases: int, random: np.random.Generator) -> Task:
    variables = [Variable("X", BITS, (), Table(np.full(2, 0.5)))]
    for at in range(size):
        noise = Variable(
            f"N{at}", ("keep", "no", "yes"), (), Table(random.dirichlet([20 * size, 9, 9]))
        )
        rule = Deterministic(np.array([[0, 0, 1], [1, 0, 1]]))
        variables += [noise, Variable(f"V{at}", BITS, (variables[-1].name, noise.name), rule)]
    outcomes = random.choice(BITS, cases).tolist()
    unchanged, ends_no = 1.0, 0.0  # the chances that no noise has acted, and that the last said no
    for noise in variables[1::2]:
        keep, no, _ = noise.distribution.probabilities
        unchanged, ends_no = unchanged * keep, ends_no * keep + no
    truths = [1.0 if each == "yes" else unchanged / (unchanged + ends_no) for each in outcomes]
    return Task(
        Network(variables), [{"X": "no", variables[-1].name: each} for each in outcomes], truths
    )


def _front_door(size: int, cases: int, random: np.random.Generator) -> Task:
    def variable(name: str, *parents: str) -> Variable:
        return Variable(name, BITS, parents, Table(random.dirichlet([1, 1], [2] * len(parents))))

    chain = [variable("X", "U")]
    for at in range(size):
        chain.append(variable(f"M{at}", chain[-1].name))
    hidden = replace(variable("U"), provenance=Provenance(hidden=True))
    return Task(Network([hidden, *chain, variable("Y", "U", chain[-1].name)]), [{}] * cases)


def _ours(model, task: Task) -> list[tuple[float, float]]:
    query = model.counterfactual if task.cases[0] else model.posterior
    return _timings(
        lambda case: query(task.target, case, do={"X": "yes"})[task.target]["yes"], task.cases
    )


def _agrum(network: PlainNetwork, cases: list[Case], target: str) -> Iterator[tuple[float, float]]:
    from benchmarks.peers import agrum

    gum, bn, action = agrum.pyagrum, agrum.build(network), {"X": "yes"}
    if cases[0]:
        model = gum.CausalModel(bn)
        yield from _timings(
            lambda case: gum.counterfactual(
                model, on={target}, whatif={"X"}, profile=case, values=action
            )[1],
            cases,
        )
        return
    # What the data shows: the hidden cause, summed out.
    names = [name for name in network.names if name != "U"]
    inference = gum.VariableElimination(bn)
    inference.addJointTarget({"X", *names[-2:]})
    joint = inference.jointPosterior({"X", *names[-2:]})
    bn.erase("U")
    bn.addArc("X", target)
    bn.cpt("X").fillWith(joint.sumIn(["X"]))
    bn.cpt(target).fillWith(joint / joint.sumOut([target]))
    model = gum.CausalModel(bn, [("U", ["X", target])])
    yield from _timings(
        lambda _: gum.causalImpact(model, on={target}, doing={"X"}, values=action)[1][1], cases
    )


def _timings(ask: Callable[[Case], float], cases: list[Case]) -> list[tuple[float, float]]:
    return [timed(lambda case=case: ask(case)) for case in cases]


def _median_ms(timings: list[tuple[float, float]]) -> float:
    return 1e3 * float(np.median([seconds for seconds, _ in timings]))
