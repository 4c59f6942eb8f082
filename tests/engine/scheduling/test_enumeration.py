"""Schedules against the full joint, in so little memory that they must slice and recompute."""

import math
from collections import Counter

import numpy as np
import pytest

from beliefd.errors import ImpossibleEvidenceError
from beliefd_server.engine import Engine
from beliefd_server.engine.routing import sums
from beliefd_server.engine.scheduling import running
from beliefd_server.network import Network, Table, Variable
from beliefd_server.resources.job import Job, MemoryBudget
from tests.oracle import full_joint, marginalise, network_of, random_evidence, random_network

TINY = 1e-200


@pytest.fixture
def seen(routes):
    """Counts what the chosen schedules do."""
    routes.schedule()
    counts, choose = Counter(), sums.scheduled

    def scheduled(*arguments):
        schedules = choose(*arguments)
        counts["split"] += len(schedules) > 1
        for each in schedules:
            counts["sliced"] += each.slices.number > 1
            counts["recomputed"] += (~each.tasks["is_backward"]).sum() > len(each.plan.steps)
            assert each.cost.bytes <= arguments[3].memory.limit
        return schedules

    routes.set(sums, "scheduled", scheduled)
    return counts


def network_for(seed):
    rng = np.random.default_rng(seed)
    if seed % 3 == 0:
        return rng, random_network(rng, 7, most_states=7, most_parents=3, kinds=False)
    return rng, random_network(rng, 17, 2, most_parents=9, zeros=0.1 * (seed % 3), kinds=seed > 8)


def little_memory(engine, share):
    return Job(MemoryBudget(int(engine.cost().bytes * share) + 7_000, cores=1))


def check_marginals(posterior, joint, log_factor=0.0):
    assert posterior.log_evidence == pytest.approx(math.log(joint.sum()) + log_factor, abs=1e-10)
    expected = [marginalise(joint, [at]) / joint.sum() for at in posterior.variables]
    np.testing.assert_allclose(posterior.probabilities, np.hstack([[], *expected]), atol=1e-12)


@pytest.mark.slow
@pytest.mark.parametrize("in_logs", [False, True])
def test_posteriors_joints_and_totals_in_little_memory(seen, routes, in_logs):
    if in_logs:
        work = running.work
        routes.set(running, "work", lambda *given: given[3] and work(*given))
    for seed in range(12):
        rng, network = network_for(seed)
        engine, names = Engine(network), list(network.index)
        for share in (2, 0.7, 0.5, 0.2, 0.05):
            evidence, job = random_evidence(rng, network, 0.15), little_memory(engine, share)
            joint = full_joint(network, evidence)
            if not joint.any():
                with pytest.raises(ImpossibleEvidenceError):
                    engine.posterior(None, evidence, job=job)
                continue
            for targets in (None, names[::5], ()):
                check_marginals(engine.posterior(targets, evidence, job=job), joint)
            asked = rng.permutation(len(names))[:2].tolist()
            answer = engine.joint([names[at] for at in asked], evidence, job=job)
            assert answer.log_evidence == pytest.approx(math.log(joint.sum()), abs=1e-10)
            expected = marginalise(joint, asked) / joint.sum()
            np.testing.assert_allclose(answer.table, expected, atol=1e-12)
            assert job.memory.leased == 0
    assert seen["sliced"] > 20
    assert seen["recomputed"] > 5
    assert seen["split"] > 5
    assert bool(routes.ran["slice in logs"]) == in_logs


@pytest.mark.slow
def test_rescaling_holds_totals_far_below_the_smallest_double(seen, routes):
    for seed in range(1, 9):
        rng, network = network_for(seed)
        signs, likelihoods = [], {}
        for variable in network.variables:
            chances = rng.uniform(0.1, 1, len(variable.states))
            likelihoods[variable.name] = dict(zip(variable.states, chances, strict=True))
            rows = Table(np.column_stack([TINY * chances, np.ones(len(chances))]))
            signs.append(Variable(f"{variable.name}!", ("on", "off"), (variable.name,), rows))
        engine, joint = (
            Engine(Network([*network.variables, *signs])),
            full_joint(network, likelihoods),
        )
        for share in (2, 0.3, 0.1):
            evidence, job = {sign.name: "on" for sign in signs}, little_memory(engine, share)
            posterior = engine.posterior(list(network.index), evidence, job=job)
            check_marginals(posterior, joint, len(signs) * math.log(TINY))
    assert seen["sliced"]
    assert seen["recomputed"]
    assert not routes.ran["slice in logs"]


def test_entries_too_far_apart_for_doubles_go_to_logarithms(routes):
    """Half of the findings all but rule out one state, and the other half the other."""
    routes.schedule()
    rows = [[0.5, 0.5], [TINY, 1]]
    findings = {
        f"F{at}": (["A" if at < 5 else "B"], rows[:: 1 if at < 5 else -1]) for at in range(10)
    }
    engine = Engine(network_of(A=([], [0.3, 0.7]), B=(["A"], np.eye(2)), **findings))
    posterior = engine.posterior(["B"], dict.fromkeys(findings, "0"))
    assert posterior["B"] == pytest.approx([0.3, 0.7])
    assert posterior.log_evidence == pytest.approx(5 * math.log(0.5 * TINY))
    assert routes.ran["slice in logs"]


@pytest.mark.slow
def test_large_steps_in_parts_give_the_same_digits_on_any_number_of_cores(routes):
    routes.schedule()
    for seed in range(4):
        rng = np.random.default_rng(seed)
        states, count = (10, 6) if seed % 2 else (3, 12)
        names = [f"V{at}" for at in range(count)]
        network = network_of(
            **{name: dense(rng, names[:at], states) for at, name in enumerate(names)}
        )
        engine, joint = Engine(network), full_joint(network)
        assert engine.cost().largest_table > 2**15
        one, *others = (
            engine.posterior(None, {}, job=Job(MemoryBudget(cores=cores))) for cores in (1, 2, 4)
        )
        check_marginals(one, joint)
        for other in others:
            np.testing.assert_array_equal(other.probabilities, one.probabilities)


def dense(rng, earlier, states):
    parents = rng.permutation(earlier)[: 10 if states < 5 else 4].tolist()
    return parents, rng.dirichlet(np.ones(states), (states,) * len(parents))
