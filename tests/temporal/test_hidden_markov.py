"""The loops for hidden Markov models give what the general ones give."""

import numpy as np
import pytest

import beliefd
from beliefd.errors import ImpossibleEvidenceError
from beliefd_server.engine import routing
from beliefd_server.engine.sequence import markov

STEPS = 400


def random_model(rng, states, zeros):
    def rows(*shape):
        table = rng.dirichlet(np.ones(shape[-1]), shape[:-1]) * (rng.random(shape) >= zeros)
        table[..., -1] += 0.01
        return table / table.sum(axis=-1, keepdims=True)

    net = beliefd.Network()
    net.add("X", range(states), table=rows(states))
    net.add_transition("X", ["X"], rows(states, states))
    for name in "AB":
        net.add(name, range(3), ["X"], rows(states, 3))
    return net


def random_steps(rng, model, states, faintest):
    """Drawn from the model, so possible; with gaps, and some findings on the chain itself."""
    frame = model.sample_sequences(3, 150, seed=1).to_pandas()[:STEPS]
    steps = [
        {name: row[name] for name in "AB" if rng.random() < 0.8} for _, row in frame.iterrows()
    ]
    for at in rng.choice(STEPS, 12):
        likelihoods = dict(
            zip(map(str, range(states)), faintest ** rng.random(states), strict=True)
        )
        steps[at]["X"] = likelihoods if at % 3 else frame["X"][at]
    return [step | {"run": at // 150} for at, step in enumerate(steps)]


def answers(client, model, steps):
    one = [{name: value for name, value in step.items() if name != "run"} for step in steps[:150]]
    filtered, smoothed = model.filter(["X"], one), model.smooth(None, steps, by="run")
    path = model.most_likely_path(steps, by="run")
    chosen = [{name: path[name][at] for name in "XAB"} | {"run": at // 150} for at in range(STEPS)]
    hard = [{name: it for name, it in step.items() if type(it) is not dict} for step in steps]
    options = {"restarts": 0, "max_iterations": 2, "by": "run"}
    fit = client.learn_sequences("fit", hard, like=model, **options)
    return [
        filtered["X"],
        filtered.log_evidence,
        *(smoothed[name] for name in "XAB"),
        path.log_joint,
        path.log_evidence,
        fit.log_likelihood,
    ], model.smooth(["X"], chosen, by="run").log_evidence


@pytest.mark.parametrize("states", [2, 3, 4, 7, 17])
@pytest.mark.parametrize(
    ("zeros", "faintest"), [(0, 0.1), (0, 1e-300), (0.4, 1e-30), (0.4, 1e-300)]
)
def test_both_routes_agree(local, monkeypatch, states, zeros, faintest):
    rng = np.random.default_rng(states)
    model = local.register("chain", random_model(rng, states, zeros))
    steps = random_steps(rng, model, states, faintest)
    taken, loop = [], markov.markov_backward
    monkeypatch.setattr(markov, "markov_backward", lambda *it: taken.append(1) or loop(*it))
    quick, quick_path = answers(local, model, steps)
    assert taken

    taken.clear()
    monkeypatch.setattr(routing, "for_sequence", lambda *_: False)
    general, general_path = answers(local, model, steps)
    assert not taken
    for found, expected in zip([*quick, quick_path], [*general, general_path], strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-12)


@pytest.fixture
def frozen(local):
    net = beliefd.Network()
    net.add("X", ["a", "b"], table=[0.5, 0.5])
    net.add_transition("X", ["X"], np.eye(2))
    net.add("O", ["a", "b", "never"], ["X"], [[0.9, 0.1, 0], [0.1, 0.9, 0]])
    return local.register("frozen", net)


def test_a_state_that_was_all_but_ruled_out_comes_back(frozen):
    steps = {"O": ["a"] * 2000 + ["b"] * 2001}
    assert frozen.filter(["X"], steps)["X"][-1] == pytest.approx([0.1, 0.9])
    assert frozen.smooth(["X"], steps)["X"] == pytest.approx(np.tile([0.1, 0.9], (4001, 1)))
    assert set(frozen.most_likely_path(steps)["X"]) == {"b"}


@pytest.mark.parametrize("at", [0, 33, 99])
def test_an_impossible_step_is_named(frozen, at):
    steps = {"O": ["a"] * at + ["never"] + ["b"] * (99 - at)}
    for ask in (lambda: frozen.smooth(["X"], steps), lambda: frozen.most_likely_path(steps)):
        with pytest.raises(ImpossibleEvidenceError, match=f"step {at}:"):
            ask()
