"""One resumed tick for many machines: one call with `by=`, beside a call for each."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
import pandas as pd
from typer import Option

import beliefd_server
from beliefd_server.examples import MOVING_ROBOT
from benchmarks.harness import Table, best_seconds, timed
from tests.servers import Server

TARGET = 100.0
_TIMED_ALONE = 1_000


def main(machines: Annotated[int, Option(help="Each with a belief.")] = 10_000) -> Iterator[Table]:
    with Server() as server, server.client() as remote, beliefd_server.local_client() as local:
        rows = [
            {"through": name} | race(client.register("robot", MOVING_ROBOT), machines)
            for name, client in (("a server", remote), ("local_client", local))
        ]
    note = (
        f"A call for each is timed on the first {min(machines, _TIMED_ALONE):,} machines, whose "
        f"answers must agree, and scaled up. The target is {TARGET:g} times."
    )
    yield Table("fleet", f"Milliseconds for one tick of {machines:,} machines", rows, [note])


def race(model, machines: int) -> dict:
    random = np.random.default_rng(0)
    keys = [f"machine-{number}" for number in range(machines)]
    before, now = (
        pd.DataFrame(
            {"machine": keys} | {name: random.choice(["y", "n"], machines) for name in "TB"}
        )
        for _ in range(2)
    )
    token = model.filter("X", before, by="machine").resume

    def together():
        return model.filter("X", now, by="machine", resume=token)["X"]

    first, second = (each[["T", "B"]][:_TIMED_ALONE].to_dict("records") for each in (before, now))
    tokens = [model.filter("X", [step]).resume for step in first]
    pairs = list(zip(second, tokens, strict=True))
    seconds, alone = timed(lambda: [model.filter("X", [step], resume=own) for step, own in pairs])
    np.testing.assert_allclose(together()[: len(alone)], [each["X"][0] for each in alone])
    each, one = seconds * machines / len(alone), best_seconds(together, 5)
    return {"one call": 1e3 * one, "a call for each": 1e3 * each, "times as fast": each / one}
