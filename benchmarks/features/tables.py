"""Jobs that take or give many rows."""

from collections import deque
from types import SimpleNamespace

import numpy as np
import pandas as pd

from beliefd_server.data.columns import Column
from beliefd_server.data.csv.writer import write_csv
from beliefd_server.engine.sampling import exact
from beliefd_server.learning.dataset.dataset import Reading
from beliefd_server.learning.knowledge import Knowledge
from beliefd_server.learning.parameters.fitting import Fitting
from beliefd_server.learning.parameters.learner import Template, learn_like
from beliefd_server.learning.progress import keep_quiet
from beliefd_server.learning.structure.learner import learn_structure
from beliefd_server.learning.structure.search import Search
from beliefd_server.temporal import queries
from beliefd_server.temporal.filtering import Checkpoint, Filter
from beliefd_server.temporal.reading import Timeline, read_steps
from benchmarks import workload
from benchmarks.features.task import JOB, Inputs, Task

_BLANKS = 0.2
_MOST_COLUMNS = 20


class Rows:
    """Forward samples: as codes for the engine, a frame for the clients and CSV for commands."""

    def __init__(
        self, inputs: Inputs, name: str, count: int, variables=slice(None), blanks: float = 0
    ) -> None:
        self.engine, self.title = inputs.engine(name), f"{name}, {count:,} rows"
        network, random = self.engine.network, np.random.default_rng(inputs.seed)
        self.variables = np.arange(len(network.variables))[variables]
        self.states = workload.forward_sample(network, count, inputs.seed)[variables].astype("i4")
        self.states[random.random(self.states.shape, np.float32) < blanks] = -1
        observed = [network.variables[index] for index in self.variables]
        self.columns = [
            Column(each.name, each.states, (states + 1).astype(np.uint8))
            for each, states in zip(observed, self.states, strict=True)
        ]
        self.frame = pd.DataFrame(
            {
                each.name: pd.Categorical.from_codes(states, each.states)
                for each, states in zip(observed, self.states, strict=True)
            }
        )
        self.path, self.output = inputs.folder / "rows.csv", inputs.folder / "answers.csv"
        with self.path.open("wb") as file:
            write_csv(file, {column.name: column for column in self.columns})


def _cases(inputs: Inputs, name: str, count: int) -> tuple[str, Rows]:
    """A target, and rows of some other variables."""
    variables = inputs.engine(name).network.variables
    target, *others = np.random.default_rng(inputs.seed).permutation(len(variables)).tolist()
    return variables[target].name, Rows(inputs, name, count, others[:_MOST_COLUMNS], _BLANKS)


def posterior_batch(inputs: Inputs, name: str, count: int) -> Task:
    target, rows = _cases(inputs, name, count)
    return Task(
        rows.title,
        lambda: rows.engine.posterior_batch([target], rows.variables, rows.states),
        lambda client: client.model(name).posterior_batch([target], rows.frame),
        lambda: ["score", name, rows.path, "--target", target, "-o", rows.output],
        same="log_evidence",
    )


def mpe_batch(inputs: Inputs, name: str, count: int) -> Task:
    _, rows = _cases(inputs, name, count)
    return Task(
        rows.title,
        lambda: rows.engine.mpe_batch(rows.variables, rows.states),
        lambda client: client.model(name).mpe_batch(rows.frame),
        None,
        same="log_joint",
    )


def sample(inputs: Inputs, name: str, count: int) -> Task:
    engine = inputs.engine(name)
    variables = np.arange(len(engine.network.variables))
    return Task(
        f"{name}, {count:,} rows",
        lambda: deque(exact.sample(engine.static_model(), variables, {}, count, 1, JOB), maxlen=0),
        lambda client: client.model(name).sample(count, seed=1),
        lambda: ["sample", name, "-n", count, "--seed=1", "-o", inputs.folder / "answers.csv"],
    )


def parameters(inputs: Inputs, name: str, count: int) -> Task:
    rows = Rows(inputs, name, count, blanks=_BLANKS)
    template = Template(rows.engine)
    return Task(
        rows.title,
        lambda: learn_like(rows.columns, Reading(), template, Fitting(), JOB, keep_quiet),
        lambda client: client.learn_parameters("fitted", rows.frame, like=name),
        lambda: ["learn", rows.path, "--like", name, "--id=fitted"],
        same="bic",
    )


def structure(inputs: Inputs, name: str, count: int) -> Task:
    rows = Rows(inputs, name, count)
    settings = Reading(), Search(), Knowledge(), Fitting()
    return Task(
        rows.title,
        lambda: learn_structure(rows.columns, *settings, JOB, keep_quiet)[0],
        lambda client: client.learn_structure("found", rows.frame),
        lambda: ["learn", rows.path, "--id=found"],
        same="bic",
    )


def track(inputs: Inputs, name: str, count: int, mode: str) -> Task:
    """The hidden variable of a hidden Markov model, from its symbols."""
    hidden, seen = 0, 1
    rows = Rows(inputs, name, count, [seen])
    model, columns = rows.engine, {seen: rows.columns[0]}

    def steps():
        return read_steps(model.network, columns, Timeline.single(count), JOB)

    start = Checkpoint.at_start(1, has_keys=False)

    def total(blocks):
        return SimpleNamespace(log_evidence=sum(block.log_evidence.sum() for block in blocks))

    def best_path():
        path = queries.BestPath(model, steps(), [hidden], JOB)
        deque(path, maxlen=0)
        return path

    engine, ask, flags = {
        "filter": (
            lambda: total(
                Filter(model, [hidden], start, JOB).advance(steps(), Timeline.single(count))
            ),
            lambda handle: handle.filter(["X"], rows.frame),
            [],
        ),
        "smooth": (
            lambda: total(queries.smooth(model, steps(), [hidden], JOB)),
            lambda handle: handle.smooth(["X"], rows.frame),
            ["--smooth"],
        ),
        "path": (
            best_path,
            lambda handle: handle.most_likely_path(rows.frame, over=["X"]),
            ["--path"],
        ),
    }[mode]
    return Task(
        rows.title,
        engine,
        lambda client: ask(client.model(name)),
        lambda: ["track", name, rows.path, "--target=X", *flags, "-o", rows.output],
        same="log_evidence",
    )


FEATURES = {
    "posterior batch": (posterior_batch, ["alarm", 100], ["hepar2", 1_000_000]),
    "MPE batch": (mpe_batch, ["alarm", 100], ["hepar2", 300_000]),
    "sample": (sample, ["alarm", 100], ["andes", 500_000]),
    "learn parameters": (parameters, ["asia", 100], ["alarm", 50_000]),
    "learn structure": (structure, ["asia", 100], ["hepar2", 100_000]),
    **{
        mode: (track, ["hmm-4", 100, mode], ["hmm-128", 200_000, mode])
        for mode in ("filter", "smooth", "path")
    },
}
