"""Reading, comparing and validating models."""

from beliefd_server.analysis import difference, sensitivity
from beliefd_server.formats.message import to_message
from beliefd_server.learning.classifiers.learner import learn_classifier
from beliefd_server.learning.dataset.dataset import Reading
from beliefd_server.learning.knowledge import Knowledge
from beliefd_server.learning.parameters.fitting import Fitting
from beliefd_server.learning.progress import keep_quiet
from beliefd_server.learning.structure.learner import learn_structure
from beliefd_server.learning.structure.search import Search
from beliefd_server.learning.validation import predictions
from beliefd_server.network.tables import full_table
from benchmarks.features.questions import Case
from benchmarks.features.tables import Rows
from benchmarks.features.task import JOB, Inputs, Task

_RESAMPLES = 10


def table(inputs: Inputs, name: str) -> Task:
    network = inputs.engine(name).network
    index = max(network.index.values(), key=lambda at: full_table(network, at).size)
    variable = network.variables[index].name
    return Task(
        f"{name}, {full_table(network, index).size:,} entries",
        lambda: full_table(network, index).copy(),
        lambda client: client.model(name).table(variable),
        lambda: ["table", name, variable],
    )


def whole_network(inputs: Inputs, name: str) -> Task:
    network = inputs.engine(name).network
    return Task(
        name, lambda: to_message(network), lambda client: client.model(name).network(), None
    )


def diff(inputs: Inputs, name: str) -> Task:
    old = inputs.engine(name).network
    net, root = inputs.client.model(name).network(), old.variables[old.topological_order[0]]
    inputs.client.register("changed", net.set_probability(root.name, root.states[0], {}, 0.123))
    new = inputs.registry.resolve(inputs.client.model("changed").pinned().reference).network
    return Task(
        name,
        lambda: difference.difference(old, new, JOB),
        lambda client: client.diff(name, "changed"),
        lambda: ["diff", name, "changed"],
    )


def rank_parameters(inputs: Inputs, name: str) -> Task:
    case = Case(inputs, name)
    network = case.engine.network
    asked = case.target, network.variables[network.index[case.target]].states[0]
    return case.task(
        lambda: sensitivity.sensitivity(case.engine, *asked, case.evidence, 20, job=JOB),
        lambda model: model.sensitivity(*asked, case.evidence),
        ["sensitivity", *asked],
        same="posterior",
    )


def _classifier(columns, target: str, method: str | None):
    return learn_classifier(columns, Reading(), target, method, Fitting(), JOB, keep_quiet)[0]


def classifier(inputs: Inputs, name: str, count: int) -> Task:
    rows = Rows(inputs, name, count)
    target = rows.columns[0].name
    return Task(
        rows.title,
        lambda: _classifier(rows.columns, target, None),
        lambda client: client.learn_classifier("learned", rows.frame, target),
        lambda: ["learn", rows.path, "--target", target, "--id", "learned"],
        same="rows",
    )


def evaluate(inputs: Inputs, name: str, count: int) -> Task:
    rows = Rows(inputs, name, count)
    target = rows.columns[0].name

    def in_process():
        found = predictions.predict(rows.engine, target, rows.columns, Reading(), False, JOB)
        return found.scored().scores()

    return Task(
        rows.title,
        in_process,
        lambda client: client.model(name).evaluate(target, rows.frame),
        lambda: ["evaluate", name, target, rows.path],
        same="log_loss",
    )


def cross_validate(inputs: Inputs, name: str, count: int) -> Task:
    rows = Rows(inputs, name, count)
    target = rows.columns[0].name

    def in_process():
        found, _ = predictions.cross_validate(
            lambda training: _classifier(training, target, "tan").network,
            *(target, rows.columns, Reading(), 5, 0, True, JOB, keep_quiet),
        )
        return found.scored().scores()

    return Task(
        f"{rows.title}, TAN",
        in_process,
        lambda client: client.cross_validate(rows.frame, target, method="tan"),
        lambda: ["cross-validate", rows.path, target, "--method", "tan"],
        same="log_loss",
    )


def bootstrap(inputs: Inputs, name: str, count: int) -> Task:
    rows, defaults = Rows(inputs, name, count), (Reading(), Search(), Knowledge(), Fitting())
    return Task(
        f"{rows.title}, {_RESAMPLES} graphs",
        lambda: learn_structure(rows.columns, *defaults, JOB, keep_quiet, _RESAMPLES),
        lambda client: client.learn_structure("learned", rows.frame, bootstrap=_RESAMPLES),
        lambda: ["learn", rows.path, "--bootstrap", _RESAMPLES, "--id", "learned"],
    )


FEATURES = {
    "table": (table, ["alarm"], ["mildew"]),
    "network": (whole_network, ["alarm"], ["chain-50000"]),
    "diff": (diff, ["alarm"], ["chain-50000"]),
    "sensitivity": (rank_parameters, ["alarm"], ["diabetes"]),
    "classifier": (classifier, ["asia", 1_000], ["alarm", 100_000]),
    "evaluate": (evaluate, ["alarm", 100], ["alarm", 1_000_000]),
    "cross-validate": (cross_validate, ["asia", 1_000], ["alarm", 100_000]),
    "bootstrap": (bootstrap, ["asia", 1_000], ["alarm", 5_000]),
}
