"""Sequences as users call for them: forms of steps, tokens, refusals and the other interfaces."""

import asyncio
import struct
from base64 import urlsafe_b64decode, urlsafe_b64encode
from hashlib import sha256

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx

import beliefd
from beliefd import ImpossibleEvidenceError, InvalidQueryError, QueryTooLargeError
from beliefd.display.picture import draw
from beliefd_server import examples
from tests.temporal.models import hidden_markov, weather

STEPS = [{"Umbrella": "yes"}, {}, {"Umbrella": "no"}]
RAIN = [9 / 11, 69 / 110, 0.0550909090909 / (0.0550909090909 + 0.3592727272727)]


@pytest.fixture
def model(local):
    return local.register("weather", weather())


def test_steps_come_in_every_form_that_rows_do(model, tmp_path):
    column = {"Umbrella": ["yes", None, "no"]}
    (tmp_path / "one.csv").write_text("Umbrella\nyes\n\nno\n")
    (tmp_path / "two.csv").write_bytes(b"\xef\xbb\xbfday;umbrella\r\n1;YES\r\n2;\r\n3;no\r\n")
    pl.DataFrame(column).write_parquet(tmp_path / "steps.parquet")
    frames = pd.DataFrame(column), pd.DataFrame(column, dtype="category"), pl.DataFrame(column)
    for steps in (STEPS, column, *frames, *tmp_path.iterdir()):
        assert model.filter("Rain", steps)["Rain", "yes"] == approx(RAIN)
        assert model.smooth("Rain", steps)["Rain", "yes"][-1] == approx(RAIN[-1])
        assert model.most_likely_path(steps)["Rain"] == ["yes", "yes", "no"]
        assert model.sample_sequences(2, steps)[1]["Umbrella"][::2] == ["yes", "no"]
    assert model.smooth("Rain", tmp_path / "two.csv").ignored == ["day"]


def test_empty_steps_predict_and_no_steps_change_nothing(model):
    seen = model.filter("Rain", STEPS[:1])
    ahead = model.filter(None, [{}] * 50, resume=seen.resume)
    assert ahead["Rain", "yes"][[0, -1]] == approx([RAIN[1], 0.5])
    assert ahead["Umbrella", "yes"][-1] == approx(0.55)
    assert (ahead.start, ahead.log_evidence) == (1, seen.log_evidence)
    assert model.filter("Rain", [], resume=seen.resume).resume == seen.resume
    assert model.smooth("Rain", [])["Rain"].shape == (0, 2)
    assert len(model.most_likely_path([])["Rain"]) == 0


def test_rows_without_columns_are_steps_too(model):
    token = model.filter("Rain", STEPS[:1]).resume
    for steps in (pd.DataFrame([{}, {}]), pl.DataFrame([{}, {}])):
        ahead = model.filter("Rain", steps, resume=token)
        assert ahead["Rain", "yes"] == approx([RAIN[1], 0.3 + 0.4 * RAIN[1]])


def test_a_token_may_be_a_line_of_a_file(model):
    token = model.filter("Rain", STEPS[:1]).resume
    assert model.filter("Rain", STEPS[1:], resume=f"{token}\r\n")["Rain", "yes"] == approx(RAIN[1:])


def test_an_intervention_can_begin_at_a_token(model):
    token = model.filter("Rain", STEPS).resume
    forced = model.filter("Umbrella", [{}], resume=token, do={"Rain": "yes"})
    assert forced["Umbrella"][0] == approx([0.9, 0.1])
    assert model.filter("Rain", [{}], resume=forced.resume)["Rain"][0] == approx([0.7, 0.3])


def test_an_intervention_sets_one_state(model):
    with pytest.raises(InvalidQueryError, match="`do` sets 'Rain' to one state"):
        model.filter("Umbrella", STEPS, do={"Rain": {"yes", "no"}})


def test_impossible_evidence_names_its_step_and_finding(local):
    network = hidden_markov([0.5, 0.5], np.eye(2), np.eye(2))
    model = local.register("m", network.add("Noise", ["a", "b"], table=[0.5, 0.5]))
    steps = {"O": [0] * 70_000 + [1, 0], "Noise": ["a"] * 70_002}
    for ask in model.filter, model.smooth, lambda _, steps: model.most_likely_path(steps):
        with pytest.raises(ImpossibleEvidenceError, match="step 70000: 'O' = '1' cannot") as caught:
            ask("X", steps)
        assert caught.value.findings == ("O",)
    with pytest.raises(ImpossibleEvidenceError, match="step 3: "):
        model.filter("X", [{}, {"O": 1}], resume=model.filter("X", [{"O": 0}, {}]).resume)


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        ([{}, {}, {"Umbrella": "maybe"}], "step 2: .*'maybe'"),
        ([{}, {"Umbrella": {"yes": -1, "no": 2}}], "step 1: .*must be a finite number"),
        ([{"Umbrella": {"yes": 0, "no": 0}}], "step 0: .*allows no state"),
        ([{"Parasol": "yes"}], "no column can be used"),
        ({"Umbrella": "yes"}, "in a list"),
    ],
)
def test_bad_steps_are_refused(model, steps, words):
    for ask in model.filter, model.smooth:
        with pytest.raises(InvalidQueryError, match=words):
            ask("Rain", steps)


def test_a_token_is_good_for_its_own_version_alone(local, model):
    token = model.filter("Rain", STEPS).resume
    twin = local.register("twin", weather())
    newer = local.register("weather", weather().add("Wind", ["a", "b"], table=[0.5, 0.5]))
    with pytest.raises(InvalidQueryError, match="from another model, and this is twin@1"):
        twin.filter("Rain", STEPS, resume=token)
    with pytest.raises(InvalidQueryError, match=r"from version 1 .*this is weather@2"):
        newer.filter("Rain", STEPS, resume=token)
    assert local.model("weather@1").filter("Rain", STEPS, resume=token).start == 3


def test_any_damage_to_a_token_is_noticed(model):
    token = model.filter("Rain", STEPS).resume
    changed = [f"{token[:at]}{'AB'[c == 'A']}{token[at + 1 :]}" for at, c in enumerate(token)]
    for damaged in (*changed, token[:-4], token[4:], token * 2, "", "x", "é", b"x", 7):
        with pytest.raises(InvalidQueryError, match="damaged"):
            model.filter("Rain", STEPS, resume=damaged)


@pytest.mark.parametrize(
    "belief",
    [(2,), (-2,), (-1, 1.0), (-1, 0.5, 0.5, 0.0), (0, 0.5), (-1, np.nan, 1.0), (-1, 0.0, 0.0)],
)
def test_a_wrong_belief_under_a_right_checksum_is_refused(model, belief):
    def token(belief):
        header = urlsafe_b64decode(model.filter("Rain", STEPS).resume)[:57]
        body = header + struct.pack(f"<i{len(belief) - 1}d", *belief)
        return urlsafe_b64encode(body + sha256(body).digest()[:16]).decode()

    assert model.filter("Rain", [{}], resume=token((0, 1.0)))["Rain"][0] == approx([0.7, 0.3])
    with pytest.raises(InvalidQueryError, match="damaged"):
        model.filter("Rain", [{}], resume=token(belief))


def test_a_stored_token_still_opens(model):
    stored = (
        "AQEAAAAAAAAAAQAAAAAAAAAWsdIPeyHjv_6kwVZ-XaLxccDT1hsGpRQfX7MDkOT8"
        "I1AXOhu5pFd8_____y666KKLLuo_RhdddNFFxz_fjXelfBvlgM7s2sHEGEJt"
    )
    resumed = model.filter("Rain", STEPS[1:], resume=stored)
    assert resumed["Rain", "yes"] == approx(RAIN[1:])


def test_another_process_goes_on_from_a_token(local, shared_server):
    token = local.register("temporal-weather", weather()).filter("Rain", STEPS[:1]).resume

    async def go_on():
        async with beliefd.AsyncClient(shared_server.address) as client:
            model = await client.register("temporal-weather", weather())
            rest = await model.filter("Rain", STEPS[1:], resume=token)
            return rest, await model.most_likely_path(STEPS)

    rest, path = asyncio.run(go_on())
    assert rest["Rain", "yes"] == approx(RAIN[1:])
    assert path["Rain"] == ["yes", "yes", "no"]


def test_each_kind_of_model_says_what_to_call(local, model):
    for ask in (
        lambda: model.posterior(["Rain"]),
        lambda: model.joint(["Rain"]),
        lambda: model.mpe({}),
        lambda: model.posterior_batch(["Rain"], STEPS),
        lambda: model.independence(["Rain"], ["Umbrella"]),
        lambda: model.sample(3),
        lambda: model.value_of_information("Rain", {}),
    ):
        with pytest.raises(InvalidQueryError, match="filter, smooth or most_likely_path"):
            ask()
    with pytest.raises(InvalidQueryError, match="posterior_batch"):
        local.register("robot", examples.ROBOT).filter("X", [{}])


def test_a_path_cannot_sum_out_what_links_the_steps(model):
    with pytest.raises(InvalidQueryError, match="over= must include 'Rain'"):
        model.most_likely_path(STEPS, over=["Umbrella"])


def test_samples_are_seeded_and_limited(model):
    first, again, other = (model.sample_sequences(3, 50, seed=seed) for seed in (1, 1, 2))
    assert list(first) == list(again) != list(other)
    assert list(model.sample_sequences(3.0, 50, seed=1)) == list(first)
    assert first[0] != first[1]
    assert list(first.to_pandas().iloc[-1][["sequence", "step"]]) == [2, 49]
    with pytest.raises(QueryTooLargeError, match="steps to draw"):
        model.sample_sequences(10**6, 10**6)


def test_answers_and_models_show_themselves(local, model, tmp_path):
    assert list(model.smooth("Rain", STEPS).to_polars().columns)[:2] == ["Rain=yes", "Rain=no"]
    assert "<td" in model.most_likely_path(STEPS)._repr_html_()
    assert "Rain[t-1]" in model.describe().factorisation
    assert "Umbrella" in draw(model).svg
    for suffix in "json", "xdsl":
        (path := tmp_path / f"copy.{suffix}").write_bytes(model.export(suffix))
        assert local.register("copy", path).filter("Rain", STEPS)["Rain", "yes"] == approx(RAIN)
