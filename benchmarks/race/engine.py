"""beliefd's engine as a contender, without the transport."""

import numpy as np

from beliefd_server.engine import Engine
from beliefd_server.warming import warm_up
from benchmarks import workload
from benchmarks.harness import Stopwatch
from benchmarks.peers.plain import Ask, Job, PlainNetwork

_WARM_UP_SEED = 2**31

warm_up("single queries")


def build(name: str) -> Engine:
    """Takes a name, since plain tables would hide a noisy-OR from the engine."""
    return Engine(workload.load(name))


def queries_of(engine: Engine, network: PlainNetwork, job: Job) -> Ask:
    def target(query, stopwatch):
        name, evidence = network.names[query.target], network.named(query.evidence)
        with stopwatch:
            return engine.posterior([name], evidence)[name]

    def marginals(query, stopwatch):
        evidence = network.named(query.evidence)
        with stopwatch:
            posterior = engine.posterior(None, evidence)
        return np.concatenate([posterior[network.names[i]] for i in network.unobserved(query)])

    def mpe(query, stopwatch):
        evidence = network.named(query.evidence)
        with stopwatch:
            return engine.mpe(evidence).states

    ask = {"target": target, "marginals": marginals, "mpe": mpe}[job]
    # The engine builds some of its parts at first use, which is set-up like a peer's compiling.
    for query in workload.queries(engine.network, 3, seed=_WARM_UP_SEED):
        ask(network.query(*query), Stopwatch())
    return ask
