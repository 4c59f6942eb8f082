"""`local_client` as a contender. `as_given` times a call, and `read_out` also every name in it."""

import time

import numpy as np

import beliefd
import beliefd_server
from benchmarks.harness import Stopwatch, corpus_network
from benchmarks.peers.plain import Ask, Job, PlainNetwork, PlainQuery

_SEARCH_SECONDS = 0.3  # ample for the orders of small networks


def build(name: str) -> beliefd.Model:
    model = beliefd_server.local_client(corpus_network(name)).model(name)
    model.posterior()
    model.mpe()
    time.sleep(_SEARCH_SECONDS)
    return model


def as_given(model: beliefd.Model, network: PlainNetwork, job: Job) -> Ask:
    return _asker(model, network, job, lambda answer: answer)


def read_out(model: beliefd.Model, network: PlainNetwork, job: Job) -> Ask:
    return _asker(model, network, job, dict if job == "marginals" else lambda mpe: mpe.assignment)


def _asker(model: beliefd.Model, network: PlainNetwork, job: Job, read) -> Ask:
    def target(query, stopwatch):
        name, evidence = network.names[query.target], network.named(query.evidence)
        with stopwatch:
            found = model.posterior([name], evidence)[name]
        return list(found.values())

    def marginals(query, stopwatch):
        evidence = network.named(query.evidence)
        with stopwatch:
            found = read(model.posterior(None, evidence))
        return np.hstack([[*found[network.names[at]].values()] for at in network.unobserved(query)])

    def mpe(query, stopwatch):
        evidence = network.named(query.evidence)
        with stopwatch:
            found = read(model.mpe(evidence))
        pairs = zip(network.names, network.states, strict=True)
        return [states.index(found[name]) for name, states in pairs]

    ask = {"target": target, "marginals": marginals, "mpe": mpe}[job]
    ask(PlainQuery(0, {}), Stopwatch())
    return ask
