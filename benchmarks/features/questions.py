"""Questions about one case."""

import numpy as np

from beliefd_server.analysis import decision, impact, information
from beliefd_server.engine.sampling.importance import estimate
from beliefd_server.network.independence import independence
from benchmarks import workload
from benchmarks.features.task import JOB, Inputs, Task


class Case:
    """A network with some of its leaves observed, and its other variables in a random order."""

    def __init__(self, inputs: Inputs, name: str) -> None:
        self.name, self.engine = name, inputs.engine(name)
        network = self.engine.network
        self.evidence = workload.queries(network, 1, "leaves", inputs.seed)[0].evidence
        unobserved = [variable for variable in network.index if variable not in self.evidence]
        self.hidden = np.random.default_rng(inputs.seed).permutation(unobserved).tolist()
        self.target = self.hidden[0]

    def task(self, engine, ask, command: list[str] | None, same=None, detail="") -> Task:
        """`ask` takes the model's handle. The model and the evidence are added to `command`."""
        findings = [f"--evidence={name}={state}" for name, state in self.evidence.items()]
        return Task(
            ", ".join(filter(None, [self.name, detail])),
            engine,
            lambda client: ask(client.model(self.name)),
            command and (lambda: [command[0], self.name, *command[1:], *findings]),
            same,
        )


def posterior(inputs: Inputs, name: str) -> Task:
    case = Case(inputs, name)
    return case.task(
        lambda: case.engine.posterior(None, case.evidence),
        lambda model: model.posterior(None, case.evidence),
        ["posterior"],
        same="log_evidence",
    )


def sampled_posterior(inputs: Inputs, name: str, samples: int) -> Task:
    case = Case(inputs, name)
    variables = list(case.engine.network.index.values())
    return case.task(
        lambda: estimate(case.engine.static_model(), variables, case.evidence, samples, 1, JOB),
        lambda model: model.posterior(
            None, case.evidence, method="sampling", samples=samples, seed=1
        ),
        ["posterior", "--method=sampling", f"--samples={samples}", "--seed=1"],
        same="effective_samples",
        detail=f"{samples:,} samples",
    )


def joint(inputs: Inputs, name: str, size: int) -> Task:
    case = Case(inputs, name)
    return case.task(
        lambda: case.engine.joint(case.hidden[:size], case.evidence),
        lambda model: model.joint(case.hidden[:size], case.evidence),
        None,
        same="table",
        detail=f"{size} variables",
    )


def explanation(inputs: Inputs, name: str, size: int = 0) -> Task:
    """The MPE, or marginal MAP over `size` variables."""
    case = Case(inputs, name)
    engine, evidence, over = case.engine, case.evidence, case.hidden[:size]

    def in_process():
        engine.log_evidence(evidence)  # every interface gives the explanation's probability
        return engine.explanations(evidence, over)[0] if over else engine.mpe(evidence)

    return case.task(
        in_process,
        lambda model: model.marginal_map(over, evidence) if over else model.mpe(evidence),
        ["mpe", *(f"--over={each}" for each in over)],
        same="log_joint",
        detail=f"over {size}" if over else "",
    )


def next_test(inputs: Inputs, name: str) -> Task:
    case = Case(inputs, name)
    return case.task(
        lambda: information.value_of_information(
            case.engine, [case.target], case.evidence, job=JOB
        ),
        lambda model: model.value_of_information(case.target, case.evidence),
        ["next-test", case.target],
    )


def decide(inputs: Inputs, name: str) -> Task:
    case = Case(inputs, name)
    network = case.engine.network
    states = network.variables[network.index[case.target]].states
    payoffs = {"act": dict(zip(states, range(len(states)), strict=True))}
    payoffs["wait"] = dict.fromkeys(states, 0.5)
    actions = [
        f"--action={action}={','.join(f'{state}:{gain}' for state, gain in gains.items())}"
        for action, gains in payoffs.items()
    ]
    return case.task(
        lambda: decision.decide(case.engine, case.target, payoffs, case.evidence, job=JOB),
        lambda model: model.decide(case.target, payoffs, case.evidence),
        ["decide", case.target, *actions],
        same="action",
    )


def explain(inputs: Inputs, name: str) -> Task:
    case = Case(inputs, name)
    return case.task(
        lambda: impact.explain_evidence(case.engine, case.target, case.evidence, job=JOB),
        lambda model: model.explain_evidence(case.target, case.evidence),
        ["explain", case.target],
        same="conflict",
    )


def ends_independent(inputs: Inputs, name: str) -> Task:
    network = inputs.engine(name).network
    first, last = (network.variables[network.topological_order[at]].name for at in (0, -1))
    return Task(
        name,
        lambda: independence(network, [first], [last], []),
        lambda client: client.model(name).independence([first], [last]),
        lambda: ["independence", name, first, last],
        same="open_path",
    )


FEATURES = {
    "posterior": (posterior, ["alarm"], ["grid-19"]),
    "joint": (joint, ["alarm", 3], ["andes", 24]),
    "MPE": (explanation, ["alarm"], ["grid-21"]),
    "marginal MAP": (explanation, ["alarm", 3], ["grid-20", 5]),
    "next test": (next_test, ["alarm"], ["munin1"]),
    "decide": (decide, ["alarm"], ["grid-21"]),
    "explain": (explain, ["alarm"], ["munin1"]),
    "sampled posterior": (sampled_posterior, ["alarm", 1_000], ["andes", 1_500_000]),
    "independence": (ends_independent, ["alarm"], ["chain-50000"]),
}
"""Each feature's task, with the arguments for a small input and for a large one."""
