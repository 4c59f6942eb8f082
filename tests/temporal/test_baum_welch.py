"""Learning from sequences."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from beliefd import DeadlineExceededError, ImpossibleEvidenceError, InvalidQueryError
from beliefd.v1 import rows_pb2
from beliefd_server import examples
from beliefd_server.engine import Engine
from beliefd_server.formats import parse_network
from beliefd_server.learning.dataset.dataset import Reading
from beliefd_server.resources.job import Job
from beliefd_server.rpc.sequences.training import read_sequences
from tests.temporal.models import (
    hidden_markov,
    random_dynamic,
    random_steps,
    register,
    spread,
    unroll,
    weather,
)


def network_of(model):
    return parse_network(model.export("json"), "json")


def tables_of(model):
    """The start, transition and emission of a hidden Markov model."""
    hidden, observed = network_of(model).variables
    own = hidden.distribution, hidden.transition, observed.distribution
    return [each.probabilities for each in own]


def test_complete_sequences_are_counted_and_never_joined(local):
    local.register("m", hidden_markov([0.5, 0.5], np.full((2, 2), 0.5), np.full((2, 2), 0.5)))
    sequences = [{"X": [0, 0, 1], "O": [0, 1, 1]}, [{"X": 0, "O": 0}, {"X": 1, "O": 1}], []]
    fit = local.learn_sequences("fit", sequences, like="m")
    start, transition, emission = tables_of(fit.model)
    assert start == approx([3 / 4, 1 / 4])
    assert transition == approx(np.array([[2 / 5, 3 / 5], [1 / 2, 1 / 2]]))
    assert emission == approx(np.array([[3 / 5, 2 / 5], [1 / 4, 3 / 4]]))
    assert (fit.rows, fit.hidden, fit.converged) == (5, [], True)


def test_a_hidden_chain_is_recovered_from_its_samples(local):
    truth = [[0.8, 0.2], [[0.9, 0.1], [0.2, 0.8]], [[0.8, 0.15, 0.05], [0.1, 0.2, 0.7]]]
    drawn = local.register("truth", hidden_markov(*truth)).sample_sequences(2_000, 10, seed=1)
    local.register("guess", hidden_markov([0.5] * 2, np.full((2, 2), 0.5), np.full((2, 3), 1 / 3)))
    data = drawn.to_pandas().drop(columns="X")
    fit = local.learn_sequences("fit", data, like="guess", by="sequence", restarts=2)
    start, transition, emission = tables_of(fit.model)
    order = np.argsort(-emission[:, 0])
    assert start[order] == approx(truth[0], abs=0.04)
    assert transition[order][:, order] == approx(np.array(truth[1]), abs=0.03)
    assert emission[order] == approx(np.array(truth[2]), abs=0.03)
    assert (fit.hidden, fit.ignored, fit.converged) == (["X"], ["step"], True)
    assert fit.history == sorted(fit.history)
    each = [fit.model.filter("X", {"O": steps["O"]}).log_evidence for steps in drawn]
    assert fit.log_likelihood == approx(sum(each))


def test_a_step_of_em_is_that_of_the_unrolled_network(local, tmp_path):
    for seed in range(25):
        rng = np.random.default_rng(seed)
        network = random_dynamic(rng, zeros=0)
        sequences = [random_steps(rng, network, length) for length in (3, 1, 4)]
        options = {"like": register(local, network, tmp_path), "restarts": 0}
        before, after = (
            network_of(local.learn_sequences("fit", sequences, max_iterations=n, **options).model)
            for n in (1, 2)
        )
        for variable in after.variables:
            tables = [variable.distribution, *filter(None, [variable.transition])]
            counts = [np.ones(table.probabilities.shape) for table in tables]
            for steps in sequences:
                unrolled = unroll(before, len(steps))
                engine = Engine(unrolled)
                for step in range(len(steps)):
                    own = unrolled.variables[unrolled.index[f"{variable.name}@{step}"]]
                    joint = engine.joint([*own.parents, own.name], spread(steps)).table
                    counts[-1 if step else 0] += joint
            for table, found in zip(tables, counts, strict=True):
                assert table.probabilities == approx(found / found.sum(axis=-1, keepdims=True))


def test_a_column_can_tell_interleaved_sequences_apart(local, tmp_path):
    local.register("weather", weather())
    (path := tmp_path / "log.csv").write_text("town,Rain\nA,yes\nB,no\nA,yes\nB,\nA,no\nB,no\n")
    options = {"like": "weather", "fixed": ["Umbrella"], "restarts": 0}
    apart = [{"Rain": ["yes", "yes", "no"]}, {"Rain": ["no", None, "no"]}]
    expected = local.learn_sequences("fit", apart, **options)
    for table in path, pd.read_csv(path):
        fit = local.learn_sequences("fit", table, by="town", **options)
        assert fit.log_likelihood == approx(expected.log_likelihood)
    assert (fit.rows, fit.blanks) == (6, 1)
    assert tables_of(fit.model)[2].tolist() == [[0.9, 0.1], [0.2, 0.8]]


def test_zeros_can_be_kept_and_then_rule_data_out(local):
    local.register("wear", hidden_markov([1, 0], [[0.5, 0.5], [0, 1]], [[0.7, 0.3], [0.3, 0.7]]))
    fit = local.learn_sequences("fit", [{"O": [0, 0, 1, 1, 0]}], like="wear", keep_zeros=True)
    start, transition, _ = tables_of(fit.model)
    assert (start[1], transition[1, 0]) == (0, 0)
    assert transition[0, 0] != 0.5
    healed = [{"X": [0, 1], "O": [0, 0]}, {"X": [0, 1, 0], "O": [0, 0, 0]}]
    with pytest.raises(ImpossibleEvidenceError, match="step 2 of sequence 1: 'X' = '0'"):
        local.learn_sequences("fit", healed, like="wear", keep_zeros=True)


@pytest.mark.parametrize(
    ("sequences", "options", "words"),
    [
        ([], {}, "no sequence"),
        ([[]], {}, "no step"),
        ([{"Umbrella": [None]}], {}, "every step is blank"),
        ([{"Umbrella": "yes"}], {}, "in a list of sequences, number 0"),
        ([{"Umbrella": ["no"]}, {"Umbrella": ["no", "?!"]}], {}, "step 1 of sequence 1"),
        ([{"Rain": ["no"], "Brolly": ["no"]}], {}, "nothing on 'Umbrella'.*'Brolly'"),
        ({"Rain": ["no"]}, {"by": "town"}, "by= names 'town'"),
        ({"Rain": ["no", "no"], "town": ["A", None]}, {"by": "town"}, "row 2 has no 'town'"),
        ([{"X": ["t"]}], {"like": "robot"}, "no transition"),
    ],
)
def test_mistakes_are_explained_and_register_nothing(local, sequences, options, words):
    local.register("weather", weather())
    local.register("robot", examples.ROBOT)
    with pytest.raises(InvalidQueryError, match=words):
        local.learn_sequences("fit", sequences, **{"like": "weather", **options})
    assert len(local.models()) == 2


def test_a_stream_cut_between_sequences_is_not_learned_from(local):
    network = network_of(local.register("weather", weather()))
    column = {"name": "Rain", "texts": ["yes"], "codes": b"\1"}
    piece = rows_pb2.Rows(columns={"count": 1, "columns": [column]})
    with pytest.raises(DeadlineExceededError):
        read_sequences([piece, piece], 3, None, Reading(), network, Job())


def test_learning_through_a_server_reports_progress(shared_server):
    with shared_server.client() as client:
        model, reports = client.register("temporal-teacher", weather()), []
        drawn = model.sample_sequences(20, 200, seed=1)
        fit = client.learn_sequences("temporal-pupil", drawn, like=model, progress=reports.append)
        assert tables_of(fit.model)[1] == approx(np.array([[0.7, 0.3], [0.3, 0.7]]), abs=0.04)
    assert reports[0].stage == "em"
