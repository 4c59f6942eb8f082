"""Several sequences in one table: `by=`, and the refusal of a table that needs it."""

import struct
from base64 import urlsafe_b64decode, urlsafe_b64encode
from hashlib import sha256

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from beliefd import ImpossibleEvidenceError, InvalidQueryError
from beliefd_server.examples import MOVING_ROBOT
from tests.cli.running import run
from tests.temporal.models import hidden_markov, random_dynamic, random_steps, register, weather

LOG = pd.DataFrame(
    {"town": list("ABABA"), "Umbrella": ["yes", "no", "yes", None, "no"]}, index=[9, 7, 5, 3, 1]
)


@pytest.fixture
def model(local):
    return local.register("weather", weather())


def alone(ask, frame=LOG):
    parts = [ask(rows[["Umbrella"]]).to_pandas() for _, rows in frame.groupby("town")]
    return pd.concat(parts).loc[frame.index]


@pytest.mark.parametrize("seed", range(25))
def test_each_sequence_gets_the_answers_that_it_would_alone(local, seed, tmp_path, monkeypatch):
    rng = np.random.default_rng(seed)
    network = random_dynamic(rng, zeros=0)
    model, owners = register(local, network, tmp_path), rng.integers(4, size=14)
    steps = random_steps(rng, network, len(owners))
    blank = dict.fromkeys(network.index)
    rows = [blank | step | {"key": int(key)} for step, key in zip(steps, owners, strict=True)]
    monkeypatch.setattr("beliefd.encoding.rows.source._PIECE_ROWS", int(rng.choice([3, 100])))

    try:
        for key in set(owners):
            model.filter(None, [steps[row] for row in np.flatnonzero(owners == key)])
    except ImpossibleEvidenceError:
        with pytest.raises(ImpossibleEvidenceError, match="of sequence"):
            model.filter(None, rows, by="key")
        return

    first = model.filter(None, rows[:5], by="key")
    second = model.filter(None, rows[5:], by="key", resume=first.resume)
    filtered = np.vstack([first.to_pandas(), second.to_pandas()])
    smoothed, path = model.smooth(None, rows, by="key"), model.most_likely_path(rows, by="key")

    log_evidence = log_joint = 0
    for key in set(owners):
        at = np.flatnonzero(owners == key)
        own = [steps[row] for row in at]
        expected, best = model.filter(None, own), model.most_likely_path(own)
        assert filtered[at] == approx(expected.to_pandas().to_numpy())
        assert smoothed.to_pandas().to_numpy()[at] == approx(model.smooth(None, own).to_pandas())
        assert path.to_pandas().to_numpy()[at].tolist() == best.to_pandas().to_numpy().tolist()
        for numbers in (np.append(first.steps, second.steps), smoothed.steps, path.steps):
            assert numbers[at].tolist() == list(range(len(at)))
        log_evidence, log_joint = log_evidence + expected.log_evidence, log_joint + best.log_joint
    assert [second.log_evidence, smoothed.log_evidence] == approx([log_evidence] * 2)
    assert (path.log_joint, path.log_evidence) == approx((log_joint, log_evidence))


def test_answers_keep_the_frames_index(model):
    for ask in (model.filter, model.smooth):
        found = ask("Rain", LOG, by="town")
        pd.testing.assert_frame_equal(
            found.to_pandas(), alone(lambda rows, ask=ask: ask("Rain", rows))
        )
        assert found.ignored == []
    found = model.most_likely_path(LOG, by="town").to_pandas()
    pd.testing.assert_frame_equal(found, alone(model.most_likely_path))


def test_a_key_is_the_same_in_a_frame_and_in_a_file(model, tmp_path):
    token = model.filter("Rain", {"id": [7, 8], "Umbrella": ["yes", "no"]}, by="id").resume
    (path := tmp_path / "tick.csv").write_text("ID,Umbrella\n8.0,\n 7 ,yes\n9,yes\n")
    tick = model.filter("Rain", path, by="id", resume=token)
    assert tick["Rain", "yes"] == approx([0.3 + 0.4 / 9, 0.883357, 9 / 11])
    assert tick.steps.tolist() == [1, 1, 0]


def test_keys_alone_predict_and_no_rows_change_nothing(model):
    token = model.filter("Rain", LOG[:2], by="town").resume
    ahead = model.filter("Rain", {"town": ["A"]}, by="town", resume=token)
    assert ahead["Rain", "yes"] == approx([69 / 110])
    for nothing in ([], LOG[:0]):
        assert model.filter("Rain", nothing, by="town", resume=token).resume == token
        empty = model.filter("Rain", nothing, by="town").resume
        assert model.filter("Rain", LOG[:2], by="town", resume=empty).resume == token
        assert len(model.smooth("Rain", nothing, by="town")) == 0


def test_a_token_of_many_sequences_outgrows_a_message(shared_server):
    tick = {"id": np.arange(120_000), "Umbrella": ["yes"] * 120_000}
    with shared_server.client() as client:
        model = client.register("groups-weather", weather())
        token = model.filter("Rain", tick, by="id").resume
        assert len(token) > 4 * 2**20
        rain = model.filter("Rain", tick, by="id", resume=token)["Rain", "yes"]
    assert (rain.min(), rain.max()) == approx((0.883357, 0.883357))


def test_a_token_is_of_one_sequence_or_of_several(model):
    one, several = model.filter("Rain", [{}]).resume, model.filter("Rain", LOG, by="town").resume
    with pytest.raises(InvalidQueryError, match="without by="):
        model.filter("Rain", LOG, by="town", resume=one)
    with pytest.raises(InvalidQueryError, match="several sequences"):
        model.filter("Rain", [{}], resume=several)


@pytest.mark.parametrize(
    ("keys", "numbers"),
    [
        (b'["A","A"]', (1, 1, -1, -1, 0.5, 0.5, 0.5, 0.5)),
        (b'["A",7]', (1, 1, -1, -1, 0.5, 0.5, 0.5, 0.5)),
        (b'["A","B","C"]', (1, 1, -1, -1, 0.5, 0.5, 0.5, 0.5)),
        (b'["A","B"]', (1, -1, -1, -1, 0.5, 0.5, 0.5, 0.5)),
        (b'["A","B"]', (1, 1, -1, 0, 0.5, 0.5, 0.5, 0.5)),
        (b'["A","B"]', (1, 1, 0, 2, 1.0, 1.0)),
        (b'["A","B"]', (1, 1, -1, -1, 0.5, 0.5, 0.5, 0.6)),
        (b"[" * 100_000, (1, 1, 0, 0, 1.0, 1.0)),
    ],
    ids=range(8),
)
def test_wrong_beliefs_under_a_right_checksum_are_refused(model, keys, numbers):
    def resume(keys, numbers):
        header = bytearray(urlsafe_b64decode(model.filter("Rain", LOG, by="town").resume)[:57])
        struct.pack_into("<Q", header, 9, len(keys))
        body = bytes(header) + keys + struct.pack(f"<2q2i{len(numbers) - 4}d", *numbers)
        token = urlsafe_b64encode(body + sha256(body).digest()[:16]).decode()
        return model.filter("Rain", {"town": ["B"]}, by="town", resume=token)

    assert resume(b'["A","B"]', (1, 1, 0, 1, 1.0, 1.0))["Rain", "yes"] == approx([0.3])
    with pytest.raises(InvalidQueryError, match="damaged"):
        resume(keys, numbers)


def test_a_bad_step_is_named_with_its_sequence(local):
    model = local.register("m", hidden_markov([0.5, 0.5], np.eye(2), np.eye(2)))
    for ask in (model.filter, model.smooth, lambda _, *a, **k: model.most_likely_path(*a, **k)):
        with pytest.raises(ImpossibleEvidenceError, match="step 1 of sequence 'b': 'O' = '0'"):
            ask("X", {"m": list("abab"), "O": [0, 1, 0, 0]}, by="m")
        with pytest.raises(InvalidQueryError, match=r"step 0 of sequence 'b': .*'5'"):
            ask("X", {"m": list("ab"), "O": [0, 5]}, by="m")
        with pytest.raises(InvalidQueryError, match="row 2 has no 'm'"):
            ask("X", {"m": ["a", None], "O": [0, 0]}, by="m")


@pytest.mark.parametrize("piece_rows", [1, 100])
@pytest.mark.parametrize(
    "towns", [list("ABABA"), list("AAAAB"), [3, 3, 1, 1, 2], [1.0, 2, 1, 2, 1]]
)
def test_an_unused_column_of_groups_is_refused(local, model, towns, piece_rows, monkeypatch):
    monkeypatch.setattr("beliefd.encoding.rows.source._PIECE_ROWS", piece_rows)
    frame = LOG.assign(town=towns)
    for ask in (
        lambda **options: model.filter("Rain", frame, **options),
        lambda **options: model.smooth("Rain", frame, **options),
        lambda **options: model.most_likely_path(frame, **options),
        lambda **options: model.sample_sequences(1, frame, **options),
        lambda **options: local.learn_sequences("m", frame, like=model, restarts=0, **options),
    ):
        with pytest.raises(InvalidQueryError, match=r"by='town'.*ignore=\['town'\]"):
            ask()
        assert ask(ignore="town").ignored == ["town"]


@pytest.mark.parametrize("towns", [np.repeat([1, 2], 70_000), np.tile(np.arange(70_000), 2)])
def test_groups_are_noticed_across_long_pieces(model, towns):
    with pytest.raises(InvalidQueryError, match="groups by 'town'"):
        model.filter("Rain", {"town": towns, "Umbrella": ["yes"] * len(towns)})


def test_groups_in_an_index_count_too(model):
    expected = model.filter("Rain", LOG, by="town")["Rain"]
    for frame in (LOG.set_index("town"), LOG.set_index("town", append=True)):
        with pytest.raises(InvalidQueryError, match="groups by 'town'"):
            model.filter("Rain", frame)
        assert model.filter("Rain", frame, by="town")["Rain"] == approx(expected)


def test_ids_times_and_measurements_are_no_groups(model):
    others = {
        "id": range(5),
        "site": ["pier"] * 5,
        "when": pd.to_datetime(["2024-05-01"] * 3 + ["2024-05-02"] * 2),
        "clock": ["9:00", "21:00", "9:00", "21:00", "9:00"],
        "ReadingTime": [1, 1, 2, 2, 2],
        "pressure": [1.5, 1.5, 2, 2.1, 1.9],
        "note": [None, None, "check", None, "ok"],
    }
    assert model.filter("Rain", {"Umbrella": LOG.Umbrella} | others).ignored == list(others)


def test_a_variables_column_can_be_ignored_but_not_by_a_misspelt_name(model):
    steps = {"Rain": ["no"], "Umbrella": ["yes"]}
    assert model.filter("Rain", steps, ignore="rain")["Rain", "yes"] == approx([9 / 11])
    with pytest.raises(InvalidQueryError, match="no column 'Rian'"):
        model.filter("Rain", steps, ignore="Rian")


def test_an_unknown_value_can_be_a_blank_in_any_sequence(model, monkeypatch):
    monkeypatch.setattr("beliefd.encoding.rows.source._PIECE_ROWS", 2)
    for ask in (model.filter, model.smooth):
        found = ask("Rain", LOG.fillna("parasol"), by="town", unknown="blank")
        assert found["Rain"] == approx(ask("Rain", LOG, by="town")["Rain"])
        assert found.blanked == {3: ["Umbrella"]}
        assert found.to_pandas()["blanked"].dropna().to_dict() == {3: "Umbrella"}


def test_the_command_line_tracks_resumes_and_predicts_each(tmp_path):
    (path := tmp_path / "log.csv").write_text("robot,T,B\nr1,y,n\nr2,n,y\nr1,y,n\n")
    track, belief = ("track", MOVING_ROBOT, path, "-t", "X", "--json"), tmp_path / "belief"
    assert "--by" in run(*track).err
    assert [row["step"] for row in run(*track, "--ignore", "robot").json] == [0, 1, 2]

    rows = run(*track, "--by", "robot", "--save", belief, "--predict", "1").json
    places = [("r1", 0), ("r2", 0), ("r1", 1), ("r1", 2), ("r2", 1)]
    assert [(row["robot"], row["step"]) for row in rows] == places
    assert rows[1]["X=b"] == approx(rows[0]["X=t"])
    assert rows[4]["X=b"] == approx(0.1 + 0.8 * rows[1]["X=b"])
    resumed = run(*track, "--by", "robot", "--resume", belief).json
    assert [row["step"] for row in resumed] == [2, 1, 3]
    best = run(*track, "--by", "robot", "--path", "--predict", "1").json
    assert [row["X"] for row in best] == list("tbttb")


def test_the_command_line_learns_from_sequences(local, tmp_path):
    (path := tmp_path / "log.csv").write_text("robot,X,T,B\nr1,t,y,n\nr2,b,n,y\nr1,t,y,n\n")
    learn = ("learn", path, "--like", MOVING_ROBOT, "-o", tmp_path / "fit.json", "--json")
    assert "--by" in run(*learn).err
    fit = local.learn_sequences("m", path, like=local.register("r", MOVING_ROBOT), by="robot")
    assert run(*learn, "--by", "robot").json["log_likelihood"] == approx(fit.log_likelihood)
