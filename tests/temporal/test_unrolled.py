"""Every answer about a sequence equals the same query on the unrolled network."""

from collections import Counter

import numpy as np
import pytest
from pytest import approx

from beliefd import ImpossibleEvidenceError
from beliefd_server.engine import Engine
from beliefd_server.engine.sequence import schedule
from tests.temporal.models import random_dynamic, random_steps, register, spread, unroll

STEPS = 4


class Case:
    def __init__(self, client, folder, seed, zeros=0.2):
        self.rng = rng = np.random.default_rng(seed)
        self.network = random_dynamic(rng, zeros)
        self.names = list(self.network.index)
        self.model = register(client, self.network, folder)
        self.steps, self.do = random_steps(rng, self.network, STEPS), {}
        if rng.random() < 0.2:
            forced = self.network.variables[0]
            self.do = {forced.name: forced.states[-1]}
            self.steps = [{k: v for k, v in s.items() if k != forced.name} for s in self.steps]
        self.engine = Engine(unroll(self.network, STEPS)).intervened(spread([self.do] * STEPS))

    def first_impossible_step(self):
        for step in range(STEPS):
            try:
                self.engine.log_evidence(spread(self.steps[: step + 1]))
            except ImpossibleEvidenceError:
                return step
        return None


def check_filter(case):
    targets = case.rng.permutation(case.names)[: case.rng.integers(1, 4)].tolist()
    cut = case.rng.integers(STEPS + 1)
    whole = case.model.filter(targets, case.steps, do=case.do)
    head = case.model.filter(targets, case.steps[:cut], do=case.do)
    tail = case.model.filter(targets, case.steps[cut:], do=case.do, resume=head.resume)
    for step in range(STEPS):
        expected = case.engine.posterior(None, spread(case.steps[: step + 1]))
        assert whole.step_log_evidence[: step + 1].sum() == approx(expected.log_evidence, abs=1e-9)
        for name in targets:
            resumed = np.vstack([head[name], tail[name]])
            assert whole[name][step] == approx(expected[f"{name}@{step}"], abs=1e-12)
            assert resumed[step] == approx(expected[f"{name}@{step}"], abs=1e-12)
    assert [whole.log_evidence, tail.log_evidence] == approx([expected.log_evidence] * 2, abs=1e-9)


def check_smoothing(case):
    found = case.model.smooth(None, case.steps, do=case.do)
    expected = case.engine.posterior(None, spread(case.steps))
    assert found.log_evidence == approx(expected.log_evidence, abs=1e-9)
    for name in case.names:
        columns = np.array([expected[f"{name}@{step}"] for step in range(STEPS)])
        assert found[name] == approx(columns, abs=1e-12)


def check_paths(case):
    evidence = spread(case.steps)
    carried = {n for v in case.network.variables if v.transition for n in v.transition.previous}
    for over in case.names, sorted({case.names[0], *carried}):
        path = case.model.most_likely_path(case.steps, over=over, do=case.do)
        chosen = spread([{name: path[name][step] for name in over} for step in range(STEPS)])
        (best,) = case.engine.explanations(evidence, list(chosen))
        assert path.log_joint == approx(best.log_joint, abs=1e-9)
        assert path.log_evidence == approx(case.engine.log_evidence(evidence), abs=1e-9)
        # Paths can tie, so it is this one's own probability that must be the best.
        weights = [_weight(evidence.get(name), state) for name, state in chosen.items()]
        own = case.engine.log_evidence(evidence | chosen) + np.log(weights).sum()
        assert own == approx(best.log_joint, abs=1e-9)


def _weight(finding, state):
    if isinstance(finding, dict):
        return finding[state]
    return float(finding is None or state == finding or state in set(finding))


def check_refusals(case, step):
    for ask in (
        lambda: case.model.filter(None, case.steps, do=case.do),
        lambda: case.model.smooth(case.names[:1], case.steps, do=case.do),
        lambda: case.model.most_likely_path(case.steps, do=case.do),
        lambda: case.model.sample_sequences(2, case.steps, do=case.do),
    ):
        with pytest.raises(ImpossibleEvidenceError, match=f"at step {step}:") as caught:
            ask()
    blamed = {name: case.steps[step][name] for name in caught.value.findings}
    with pytest.raises(ImpossibleEvidenceError):
        case.engine.log_evidence(spread([*case.steps[:step], blamed]))


def test_random_models_agree_with_their_unrolled_networks(local, tmp_path):
    outcomes = Counter()
    for seed in range(150):
        case = Case(local, tmp_path, seed, zeros=0.2 * (seed % 2))
        outcomes[(step := case.first_impossible_step()) is None] += 1
        if step is None:
            check_filter(case)
            check_smoothing(case)
            check_paths(case)
        else:
            check_refusals(case, step)
    assert min(outcomes[True], outcomes[False]) > 20


def test_likelihoods_too_far_apart_for_plain_numbers(local, tmp_path):
    for seed in range(40):
        case = Case(local, tmp_path, seed)
        for step in case.steps:
            for variable in case.network.variables:
                if variable.name not in case.do and case.rng.random() < 0.6:
                    powers = case.rng.choice([-300.0, -150.0, 0.0, 200.0], len(variable.states))
                    step[variable.name] = dict(zip(variable.states, 10**powers, strict=True))
        if case.first_impossible_step() is None:
            check_filter(case)
            check_smoothing(case)
            check_paths(case)
            check_samples(case)


@pytest.mark.slow
def test_steps_with_and_without_gaps_can_have_plans_of_their_own(local, tmp_path, monkeypatch):
    monkeypatch.setattr(schedule, "_MANY_STATES", 3)
    monkeypatch.setattr(schedule, "_PER_RUN", -1e9)
    for seed in range(60):
        case = Case(local, tmp_path, seed, zeros=0.2 * (seed % 2))
        if (step := case.first_impossible_step()) is None:
            for check in check_filter, check_smoothing, check_paths, check_samples:
                check(case)
        else:
            check_refusals(case, step)


def check_samples(case, count=4_000):
    """Pairs across a step, since the marginals alone would not show that draws hang together."""
    drawn = case.model.sample_sequences(count, case.steps, seed=1, do=case.do)._columns()
    for earlier, later in case.rng.choice(case.names, (3, 2)):
        step = case.rng.integers(STEPS - 1)
        pair = [f"{earlier}@{step}", f"{later}@{step + 1}"]
        expected = case.engine.joint(pair, spread(case.steps)).table
        seen = np.zeros(expected.shape)
        states = drawn[earlier].codes[step::STEPS] - 1, drawn[later].codes[step + 1 :: STEPS] - 1
        np.add.at(seen, states, 1)
        assert not seen[expected == 0].any()
        assert (abs(seen - count * expected) <= 5 * np.sqrt(count * expected) + 2).all()


def test_samples_follow_the_posterior(local, tmp_path):
    for seed in range(60):
        case = Case(local, tmp_path, seed)
        if seed % 3 == 0:
            case.steps = [{}] * STEPS
        if case.first_impossible_step() is None:
            check_samples(case)
