"""Explanations that need not be proved: each is real, and none is above its bound."""

import math
import threading
import time
from itertools import islice

import numpy as np
import pytest

from beliefd.errors import DeadlineExceededError, ImpossibleEvidenceError, QueryTooLargeError
from beliefd_server.engine import Engine, routing
from beliefd_server.engine.planning.problem import NOTHING_KEPT, prune_and_slice
from beliefd_server.engine.search import (
    and_or,
    conditioning,
    neighbourhoods,
    soft_arcs,
    upper_bounds,
)
from beliefd_server.resources.job import Job, MemoryBudget
from benchmarks.workload import grid, noisy_layers
from tests.oracle import full_joint, marginalise, random_evidence, random_network


@pytest.fixture(autouse=True)
def quick_orders(monkeypatch):
    monkeypatch.setattr("beliefd_server.engine.engine.SEARCH_SECONDS", 0)


def job_for(seconds):
    job = Job(MemoryBudget(2**26))
    job.deadline = time.monotonic() + seconds
    return job


@pytest.mark.slow
@pytest.mark.parametrize("bound", ["plan", "mini-buckets"])
def test_searches_that_give_up_leave_real_explanations_and_true_bounds(routes, bound):
    def give_up(query, sums, best=None):
        """Each search gets a moment, and whatever it proves is ignored."""
        model, evidence, roles, _, _ = query
        problem = prune_and_slice(model.graph, evidence.observed, roles, NOTHING_KEPT, 0)
        third = conditioning.conditioning_attempts if sums else soft_arcs.soft_arc_attempts
        for kind in neighbourhoods.neighbourhood_attempts, and_or.and_or_attempts, third:
            for attempt in islice(kind(query, problem, best), 2):
                if (ranked := attempt.run()) and not len(ranked.states):
                    return ranked
        raise QueryTooLargeError("gave up")

    routes.set(routing, "for_explanation", give_up)
    routes.chains()
    routes.set(and_or, "_FIRST_TABLE", 1)
    routes.set(conditioning, "_FIRST_TABLE", 1)
    routes.set(soft_arcs, "FIRST_NS_PER_AXIS", 1)
    routes.set(neighbourhoods, "_FIRST_FREED", 2)
    if bound == "mini-buckets":
        find = upper_bounds.find_plan
        routes.set(
            upper_bounds, "find_plan", lambda *given: find(*given)._replace(estimated_ns=1e99)
        )
    unproved = 0
    for seed in range(60):
        rng = np.random.default_rng(seed)
        network = random_network(rng, 12, most_states=3, most_parents=4, zeros=0.1, kinds=seed % 2)
        evidence, top = random_evidence(rng, network, 0.25), int(rng.choice([1, 3]))
        asked = rng.permutation(12)[: rng.choice([5, 12])].tolist()
        over, joint = [network.variables[at].name for at in asked], full_joint(network, evidence)
        engine = Engine(network)
        if not joint.any():
            with pytest.raises(ImpossibleEvidenceError):
                engine.explanations(evidence, over, top, must_prove=False)
            continue
        table = marginalise(joint, asked)
        found = engine.explanations(evidence, over, top, must_prove=False)
        for each in found:
            assert each.log_joint == pytest.approx(math.log(table[tuple(each.states)]), abs=1e-9)
        assert len({tuple(each.states) for each in found}) == len(found)
        bound = found[0].log_joint if found[0].log_bound is None else found[0].log_bound
        assert bound >= math.log(table.max()) - 1e-9
        unproved += found[0].log_bound is not None
    assert unproved > 10


@pytest.mark.slow
def test_a_hopeless_explanation_ends_before_its_deadline_and_the_job_goes_on():
    engine, job = Engine(grid(40)), job_for(1.5)
    (best,) = engine.explanations({}, must_prove=False, job=job)
    assert best.log_joint < best.log_bound < 0
    assert best.log_joint == pytest.approx(engine.log_evidence(best.assignment, job=job))


@pytest.mark.slow
@pytest.mark.parametrize("diseases_only", [True, False])
def test_wide_noisy_findings_get_an_explanation_that_no_single_change_improves(diseases_only):
    engine = Engine(noisy_layers(60, [30] * 40))
    evidence = {f"finding{at}": "present" if at < 8 else "absent" for at in range(14)}
    diseases = [f"disease{at}" for at in range(60)]
    over = diseases if diseases_only else None
    (best,) = engine.explanations(evidence, over, must_prove=False, job=job_for(2))
    case = evidence | best.assignment
    assert best.log_joint == pytest.approx(engine.log_evidence(case))
    assert best.log_bound is None or best.log_bound <= engine.log_evidence(evidence) + 1e-9
    for name in diseases:
        other = "absent" if case[name] == "present" else "present"
        assert engine.log_evidence(case | {name: other}) <= best.log_joint + 1e-9


@pytest.mark.slow
def test_an_answer_is_in_hand_before_the_other_searches_are_laid_out(monkeypatch):
    def too_slow(*_):
        raise DeadlineExceededError("ran out of time")

    monkeypatch.setattr(and_or, "lay_out_buckets", too_slow)
    engine = Engine(noisy_layers(60, [30] * 40))
    size = engine.nbytes
    (best,) = engine.explanations({"finding0": "present"}, must_prove=False, job=job_for(60))
    assert best.log_joint == pytest.approx(engine.log_evidence(best.assignment))
    assert engine.nbytes == size  # sums and maxima share one model


@pytest.mark.slow
def test_a_larger_model_stops_earlier_since_its_plans_take_longer_to_build(monkeypatch):
    def refuse(_, seconds):
        margins.append(seconds)
        raise QueryTooLargeError("gave up")

    margins = []
    monkeypatch.setattr(Job, "stopping_early", refuse)
    for findings in 1, 400:
        with pytest.raises(QueryTooLargeError):
            Engine(noisy_layers(600, [120] * findings)).explanations(
                {}, ["disease0"], must_prove=False, job=job_for(600)
            )
    assert margins[1] > margins[0] + 0.1


@pytest.mark.slow
def test_a_cancelled_job_gets_no_best_so_far():
    engine, job = Engine(grid(40)), job_for(60)
    threading.Timer(0.3, job.cancel).start()
    with pytest.raises(DeadlineExceededError):
        engine.explanations({}, must_prove=False, job=job)
