"""Steps whose own times show that they are out of order."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from beliefd import InvalidQueryError
from beliefd_server.examples import MOVING_ROBOT
from tests.cli.running import run

TIMES = pd.date_range("2024-01-09", periods=120, freq="5h")
CLOCKS = {
    "timestamp": TIMES,
    "created_at": TIMES.tz_localize("Europe/London"),
    "Date": TIMES.strftime("%d.%m.%Y"),
    "DateTime": TIMES.strftime("%-m/%-d/%y %I:%M %p"),
    "ts": 1_700_000_000 + 60 * np.arange(120),
    "time": np.arange(120) / 2,
    "visit_date": TIMES,
    "ds": pd.date_range("2024", periods=120).date,
    "day": range(120),
    "Timestamp": TIMES.strftime("%d/%b/%Y:%H:%M:%S +0000"),
    "logged at": TIMES.strftime("%b %d, %Y"),
    "when": TIMES.strftime("%Y%m%dT%H%M%S"),
    "month": pd.date_range("2015", periods=120, freq="MS").strftime("%m/%Y"),
    "Time": pd.date_range("2024", periods=120, freq="min").strftime("%H:%M:%S"),
    "datetime": pd.date_range("2024", periods=120, freq="ms"),
    "date": ["unknown", *TIMES[1:].astype(str)],
}


@pytest.fixture
def robot(local):
    return local.register("robot", MOVING_ROBOT)


def log(**columns):
    return pd.DataFrame({"T": list("yyn" * 40), **columns})


@pytest.mark.parametrize("name", CLOCKS)
@pytest.mark.parametrize("by", [None, "robot"])
def test_newest_first_is_refused_in_every_form(robot, tmp_path, name, by):
    frame = log(**{name: CLOCKS[name]}, **({by: list("ab" * 60)} if by else {}))
    frame[::-1].to_csv(path := tmp_path / "log.csv", index=False)
    frame[::-1].to_parquet(parquet := tmp_path / "log.parquet", index=False)
    for steps in frame[::-1], path, parquet, pl.read_parquet(parquet):
        with pytest.raises(InvalidQueryError, match=f"not in the order of their '{name}'"):
            robot.filter("X", steps, by=by)
        assert len(robot.filter("X", steps, by=by, ignore=name)) == 120
    assert robot.filter("X", frame, by=by).ignored == [name]
    assert "oldest first" in run("track", MOVING_ROBOT, path, *(["--by", by] if by else [])).err


def test_every_call_refuses_shuffled_dates(local, robot):
    steps = log(date=TIMES).sample(frac=1, random_state=0)
    for ask in (
        lambda: robot.smooth("X", steps),
        lambda: robot.most_likely_path(steps),
        lambda: robot.sample_sequences(1, steps),
        lambda: local.learn_sequences("m", steps, like=robot, fixed=["B"]),
    ):
        with pytest.raises(InvalidQueryError, match="not in the order of their 'date'"):
            ask()


@pytest.mark.parametrize(("name", "shown"), [(None, "datetime_index"), ("visit", "visit")])
def test_an_index_of_times_counts_too(robot, name, shown):
    frame = log().set_index(TIMES.rename(name))
    assert robot.filter("X", frame).ignored == []
    with pytest.raises(InvalidQueryError, match=f"order of their '{shown}'"):
        robot.filter("X", frame[::-1])
    assert robot.filter("X", frame[::-1], ignore=shown).to_pandas().index.equals(TIMES[::-1])


def test_a_large_fleet_is_judged_within_each_sequence(robot, tmp_path):
    days = np.repeat(pd.date_range("2024-01-01", periods=3), 5_000)
    fleet = pd.DataFrame({"date": days, "robot": np.tile(np.arange(5_000), 3), "T": "y"})
    assert len(robot.filter("X", fleet.sort_values(["robot", "date"]), by="robot")) == 15_000
    with pytest.raises(InvalidQueryError, match="order of their 'date'"):
        robot.filter("X", fleet[::-1], by="robot")
    long = pd.concat(fleet.assign(robot=fleet.robot + 5_000 * at) for at in range(3))
    long.to_csv(path := tmp_path / "fleet.csv", index=False)
    assert robot.filter("X", path, by="robot").steps[-1] == 2
    long[::-1].to_csv(path, index=False)
    with pytest.raises(InvalidQueryError, match="order of their 'date'"):
        robot.filter("X", path, by="robot")


@pytest.mark.parametrize(
    "columns",
    [
        {"timestamp": TIMES[:61].append(TIMES[59:118])},
        {"timestamp": [None] * 120},
        {"time_ms": np.random.default_rng(0).exponential(30, 120)},
        {"time_ms": np.random.default_rng(0).integers(1, 99, 120)},
        {"date": ["2024-01-09"] * 120, "row": range(120), "level": np.arange(120) / 7},
        {"Date": TIMES[::20].repeat(20), "Time": np.tile(np.arange(20) * 100, 6)},
        {"time": ["21:00", "9:00"] * 60},
        {"hour": list(range(24)) * 5},
        {"timestamp": TIMES, "due_date": TIMES[::-1]},
        {"year": [2024] * 120, "visit_date": TIMES},
        {"date": ["2024-01-09"] * 120, "frame": range(120)},
    ],
)
def test_other_columns_and_a_clock_set_back_pass(robot, columns):
    assert robot.filter("X", log(**columns)).ignored == list(columns)


def test_one_moment_for_all_rows_is_a_tick_of_many_sequences(robot):
    tick = log(timestamp="2024-01-09 08:00", crate=[f"c{at}" for at in range(120)])
    with pytest.raises(InvalidQueryError, match=r"same 'timestamp'.*by='crate'"):
        robot.filter("X", tick)
    with pytest.raises(InvalidQueryError, match="by='crate'"):
        robot.filter("X", tick.assign(note=""), ignore="note")
    assert not robot.filter("X", tick, by="crate").steps.any()
    assert robot.filter("X", tick, ignore="crate").steps[-1] == 119


@pytest.mark.parametrize("times", [np.arange(30), TIMES[:30]])
def test_times_that_start_again_are_of_several_sequences(robot, times):
    frame = log(time=np.tile(times, 4))
    for steps, by in (frame, None), (frame.assign(unit=np.repeat([1, 2], 60)), "unit"):
        with pytest.raises(InvalidQueryError, match="times in 'time' start again"):
            robot.filter("X", steps, by=by)
    runs = frame.assign(unit=np.repeat([1, 2, 3, 4], 30))
    assert robot.filter("X", runs, by="unit").steps.max() == 29
    assert robot.filter("X", runs, ignore="unit").steps.max() == 119


def test_halves_in_the_wrong_order_and_shuffled_epochs_are_refused(robot):
    with pytest.raises(InvalidQueryError, match="start again"):
        robot.filter("X", log(timestamp=np.roll(TIMES, 60)))
    with pytest.raises(InvalidQueryError, match="order of their 'ts'"):
        robot.filter("X", log(ts=CLOCKS["ts"]).sample(frac=1, random_state=0))
