"""Random diagrams, against the enumeration of all their strategies."""

from copy import deepcopy

import numpy as np
import pytest

from beliefd.errors import ImpossibleEvidenceError, InvalidQueryError
from tests.diagrams.strategies import MOST_STRATEGIES, random_evidence, random_sketch

SEEDS = range(40)


def close(number):
    return pytest.approx(number, rel=1e-9, abs=1e-9)


def case(local, seed, ordered=True, order_matters=False):
    """One whose evidence is possible, and leaves a strategy that is allowed."""
    rng = np.random.default_rng(seed)
    while True:
        sketch = random_sketch(rng, ordered)
        evidence = random_evidence(rng, sketch)
        worths = [sketch.best_worth(order, evidence) for order in sketch.orders(evidence)]
        if np.isfinite(worths).all() and (np.ptp(worths) > 1e-7) == order_matters:
            return sketch, local.register("m", sketch.network(rng)), evidence, worths


@pytest.mark.parametrize("seed", SEEDS)
def test_no_strategy_is_worth_more_than_the_one_given(local, seed):
    sketch, model, evidence, [best] = case(local, seed)
    strategy = model.solve(evidence)
    assert strategy.expected_utility == close(best)
    assert sketch.worths(sketch.joint_under(strategy.policy, evidence)[None])[0] == close(best)
    for decision, policy in strategy.policy.items():
        assert {*policy.known} <= {*sketch.known(strategy.order, decision)}
    for option, worth in strategy.options.items():
        taken = evidence | {strategy.decision: option}
        assert worth == close(sketch.best_worth(strategy.order, taken))
    if strategy.best is not None:
        assert strategy.options[strategy.best] == close(max(strategy.options.values()))


@pytest.mark.parametrize("seed", SEEDS)
def test_many_utilities_are_merged_without_changing_their_sum(local, seed):
    sketch, _, evidence, _ = case(local, seed)
    rng = np.random.default_rng(seed)
    for at in range(30):
        parents = sketch.parents[f"V{at}"] = rng.permutation(list(sketch.sizes))[:2].tolist()
        sketch.utilities[f"V{at}"] = rng.normal(size=[*map(sketch.sizes.get, parents)])
    strategy = local.register("m", sketch.network(rng)).solve(evidence)
    assert strategy.expected_utility == close(sketch.best_worth(strategy.order, evidence))


@pytest.mark.parametrize("seed", SEEDS)
def test_unordered_decisions_are_refused_just_where_the_order_matters(local, seed):
    matters = seed % 4 == 0
    _, model, evidence, worths = case(local, seed, ordered=False, order_matters=matters)
    if matters:
        with pytest.raises(InvalidQueryError, match=r"order of the decisions .* it matters"):
            model.solve(evidence)
    else:
        assert model.solve(evidence).expected_utility == close(worths[0])


@pytest.mark.parametrize("seed", SEEDS)
def test_an_observation_is_worth_what_its_arc_adds(local, seed):
    sketch, model, evidence, [best] = case(local, seed)
    order = sketch.decisions
    for decision in (each for each in order if each not in evidence):
        for name in sketch.tables:
            informed = deepcopy(sketch)
            informed.parents[decision].append(name)
            if decision in sketch.ancestors(name):
                with pytest.raises(InvalidQueryError, match="cannot be observed before"):
                    model.value_of_observing(name, evidence, before=decision)
            elif informed.strategy_count(order) <= MOST_STRATEGIES / 10:
                gain = model.value_of_observing(name, evidence, before=decision)
                assert gain == close(informed.best_worth(order, evidence) - best)


@pytest.mark.parametrize("seed", SEEDS)
def test_probabilities_are_those_under_the_best_strategy(local, seed):
    sketch, model, evidence, _ = case(local, seed)
    policies = model.solve(evidence).policy
    joint, posterior = sketch.joint_under(policies, evidence), model.posterior(None, evidence)
    assert posterior.followed_policy == list(policies)
    assert posterior.log_evidence == close(np.log(joint.sum()))
    assert {*posterior} == {*sketch.sizes}
    for axis, name in enumerate(sketch.sizes):
        expected = np.moveaxis(joint, axis, 0).reshape(sketch.sizes[name], -1).sum(1) / joint.sum()
        assert list(posterior[name].values()) == close(expected)
        assert model.posterior([name], evidence)[name] == close(posterior[name])
    assert model.mpe(evidence).log_joint == close(np.log(joint.max()))


@pytest.mark.parametrize("seed", range(12))
def test_a_batch_answers_as_single_calls_do(local, seed):
    sketch, model, _, _ = case(local, seed)
    rng, target = np.random.default_rng(seed), next(iter(sketch.tables))
    rows = [
        {name: str(rng.integers(size)) for name, size in sketch.sizes.items() if rng.random() < 0.4}
        for _ in range(60)
    ]
    solved, posteriors = model.solve_batch(rows), model.posterior_batch([target], rows)
    explained = model.mpe_batch(rows)
    for at, row in enumerate(rows):
        if strategy := unless_failed(solved, at, model.solve, row):
            assert (solved.decision[at], solved.best[at]) == (strategy.decision, strategy.best)
            assert solved.expected_utility[at] == close(strategy.expected_utility)
            for option, worth in strategy.options.items():
                assert solved[strategy.decision, option][at] == close(worth)
        if single := unless_failed(posteriors, at, model.posterior, [target], row | {target: None}):
            assert posteriors[target][at] == close(list(single[target].values()))
            assert posteriors.log_evidence[at] == close(single.log_evidence)
            assert {*single.followed_policy} <= {*posteriors.followed_policy}
        if explanation := unless_failed(explained, at, model.mpe, row):
            assert explained.log_joint[at] == close(explanation.log_joint)


def unless_failed(batch, row, call, *arguments):
    """The single call's answer, or None if it fails as the batch's row did."""
    if row not in batch.errors:
        return call(*arguments)
    with pytest.raises((ImpossibleEvidenceError, InvalidQueryError)):
        call(*arguments)
    return None
