"""Exact draws, and estimates in little memory, beside pyAgrum's samplers."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray
from typer import Option

import beliefd
from beliefd_server.engine import Engine
from beliefd_server.engine.sampling.importance import DEFAULT_SAMPLES, estimate
from beliefd_server.network import Network
from beliefd_server.resources.job import Job, MemoryBudget, format_bytes
from beliefd_server.warming import warm_up
from benchmarks import workload
from benchmarks.harness import Sandbox, Table, best_seconds, corpus_network, progress, timed
from benchmarks.harness.report import Cell
from benchmarks.peers import plain
from benchmarks.peers.plain import PlainNetwork
from tests.servers import Server

DRAWN = ("asia", "alarm", "hepar2", "andes", "pigs", "munin")
ESTIMATED = {"andes": 2**21, "link": 2**24, "munin1": 2**24}
"""The bytes for each. With enough for the exact tables, every sample would be an exact draw."""
PLAIN_SAMPLERS = ("WeightedSampling", "ImportanceSampling", "GibbsSampling")
PEER_SAMPLERS = {"plain": PLAIN_SAMPLERS, "loopy": tuple(f"Loopy{it}" for it in PLAIN_SAMPLERS)}
_CELLS, _PEER_CELLS = 40_000_000, 1_000_000
_LEAVES = 20
_SAMPLES = 400_000  # with fewer, our whole run is shorter than the start of a loopy sampler
_LEAST_PROBABILITY = 0.01
_PEER_GRACE = 1.5  # seconds beyond our time, after which a sampler that overruns is stopped

Case = dict[str, str]
Floats = NDArray[np.float64]


class Trial(NamedTuple):
    """One case, and how our estimate of it went."""

    evidence: Case
    truth: Floats
    counted: NDArray[np.bool_]
    seconds: float
    effective_samples: float
    errors: Floats
    standard_errors: Floats


def main(
    cases: Annotated[int, Option(help="Estimates for each network.")] = 3,
    samples: Annotated[int, Option(help="For each estimate; they set the peer's time.")] = _SAMPLES,
    seed: int = 0,
) -> Iterator[Table]:
    warm_up("sampling")
    with Sandbox() as sandbox:
        with Server() as server, server.client() as client:
            rows = [_draws(name, client, sandbox) for name in DRAWN]
        method = (
            "Draws a second. Ours come through a server into a pandas frame of categoricals; "
            "pyAgrum's stay in its generator, in process. With evidence, up to "
            f"{_LEAVES} leaves are in their likeliest states, or in the least likely ones."
        )
        yield Table("sampling", "Exact draws", rows, notes=[method])
        rows = [_estimates(name, cases, samples, seed, sandbox) for name in ESTIMATED]
    method = (
        f"All marginals from {samples:,} samples, in {cases} cases with {_LEAVES} observed "
        "leaves and in the memory shown. Errors are over the unobserved states "
        f"with probability above {_LEAST_PROBABILITY}. pyAgrum's samplers are each asked to stop "
        f"after our time, and may take {_PEER_GRACE:g} s more; the loopy ones start from the "
        "answer of belief propagation, and count it as 5,000 samples."
    )
    yield Table("estimates", "Estimates by sampling", rows, notes=[method, _grid_note(seed)])


def _draws(name: str, client: beliefd.Client, sandbox: Sandbox) -> dict[str, Cell]:
    network, model = workload.load(name), client.register(name, corpus_network(name))
    count, peer_count = (cells // len(network.variables) for cells in (_CELLS, _PEER_CELLS))

    def rate(evidence: Case) -> float:
        return count / best_seconds(lambda: model.sample(count, evidence).to_pandas())

    outcome = sandbox.run(_agrum_draw_seconds, plain(network), peer_count, seconds=30)
    if outcome.failure:
        raise RuntimeError(f"pyAgrum's generator failed: {outcome.failure}")
    prior, peer = rate({}), peer_count / outcome.value
    likely, unlikely = (_extreme_case(network, model, pick) for pick in (max, min))
    progress(f"{name}: {prior:,.0f} draws/s")
    return {
        "network": name,
        "prior": prior,
        "pyAgrum": peer,
        "× pyAgrum": prior / peer,
        "likely evidence": rate(likely),
        "unlikely evidence": rate(unlikely),
        "its ln P": model.posterior(list(unlikely), unlikely).log_evidence,
    }


def _leaves(network: Network) -> list[int]:
    parents = {parent for family in network.parents for parent in family}
    return [index for index in range(len(network.variables)) if index not in parents]


def _extreme_case(network: Network, model: beliefd.Model, pick) -> Case:
    case: Case = {}
    for leaf in _leaves(network)[:_LEAVES]:
        name = network.variables[leaf].name
        belief = model.posterior(name, case)[name]
        case[name] = pick(filter(belief.get, belief), key=belief.get)
    return case


def _estimates(name: str, count: int, samples: int, seed: int, sandbox: Sandbox) -> dict[str, Cell]:
    network, random = workload.load(name), np.random.default_rng(seed)
    engine, variables = Engine(network), network.variables
    cases = [
        {
            variables[leaf].name: variables[leaf].states[states[leaf]]
            for leaf in random.permutation(_leaves(network))[:_LEAVES]
        }
        for states in workload.forward_sample(network, count, seed).T
    ]
    memory, trials = ESTIMATED[name], []
    for number, case in enumerate(cases):
        with suppress(beliefd.QueryTooLargeError):
            trials.append(_trial(engine, case, samples, seed + number, memory))
    errors = np.concatenate([trial.errors for trial in trials])
    bounds = 2 * np.concatenate([trial.standard_errors for trial in trials])
    row: dict[str, Cell] = {
        "network": name,
        "memory": format_bytes(memory),
        "answered": len(trials),
        "seconds": float(np.mean([trial.seconds for trial in trials])),
        "effective samples": float(np.median([trial.effective_samples for trial in trials])),
        "% within 2 errors": 100 * float(np.mean(errors <= bounds)),
        "mean error": _mean_error(trials),
    }
    for family in PEER_SAMPLERS:
        row |= _race(plain(network), family, trials, sandbox)
    progress(f"{name}: done")
    return row


def _trial(engine: Engine, case: Case, samples: int, seed: int, memory: int) -> Trial:
    variables, job = engine.network.variables, Job(MemoryBudget(memory))
    everything = list(range(len(variables)))
    seconds, answer = timed(
        partial(estimate, engine.static_model(), everything, case, samples, seed, job)
    )
    truth = engine.posterior(None, case).probabilities
    is_open = [variable.name not in case for variable in variables for _ in variable.states]
    counted = (truth > _LEAST_PROBABILITY) & is_open
    errors = np.abs(np.concatenate(answer.probabilities) - truth)[counted]
    standard_errors = np.concatenate(answer.standard_errors)[counted]
    return Trial(case, truth, counted, seconds, answer.effective_samples, errors, standard_errors)


def _race(
    network: PlainNetwork, family: str, trials: list[Trial], sandbox: Sandbox
) -> dict[str, Cell]:
    """The family's sampler with the least mean error, of those that answer every case in time."""
    errors = []
    for sampler in PEER_SAMPLERS[family]:
        sandbox.run(_prepare_agrum, network, seconds=60)
        if found := _peer_error(sampler, trials, sandbox):
            errors.append(found)
    least, ours = min(errors, default=None), _mean_error(trials)
    return {f"best {family}": least, f"{family} ÷ ours": least and least / ours}


def _peer_error(sampler: str, trials: list[Trial], sandbox: Sandbox) -> float | None:
    errors = []
    for trial in trials:
        arguments = sampler, trial.evidence, trial.seconds
        outcome = sandbox.run(_agrum_estimate, *arguments, seconds=trial.seconds + _PEER_GRACE)
        if outcome.failure or np.isnan(outcome.value).any():
            return None
        errors.append(np.abs(outcome.value - trial.truth)[trial.counted].mean())
    return float(np.mean(errors))


def _mean_error(trials: list[Trial]) -> float:
    return float(np.mean([trial.errors.mean() for trial in trials]))


def _grid_note(seed: int) -> str:
    compiled, evidence = Engine(workload.grid(40)).static_model(), {"x39_39": "s0"}
    seconds, answer = timed(
        partial(estimate, compiled, [0], evidence, DEFAULT_SAMPLES, seed, Job())
    )
    return (
        f"A 40 by 40 grid, far corner observed and first corner asked: {seconds:.2f} s, worth "
        f"{answer.effective_samples:,.0f} samples."
    )


def _agrum_draw_seconds(network: PlainNetwork, count: int) -> float:
    from benchmarks.peers import agrum

    model = agrum.build(network)
    return best_seconds(lambda: agrum.pyagrum.BNDatabaseGenerator(model).drawSamples(count))


_prepared = []


def _prepare_agrum(network: PlainNetwork) -> None:
    """Builds the model in the sandbox, outside the time limit of an estimate."""
    from benchmarks.peers import agrum

    _prepared[:] = agrum.pyagrum, agrum.build(network)


def _agrum_estimate(sampler: str, evidence: Case, seconds: float) -> Floats:
    pyagrum, model = _prepared
    inference = getattr(pyagrum, sampler)(model)
    inference.setEvidence(evidence)
    inference.setMaxTime(seconds)
    inference.setEpsilon(1e-300)
    inference.setMinEpsilonRate(1e-300)
    inference.setMaxIter(2**31 - 1)
    inference.makeInference()
    return np.concatenate([inference.posterior(index).toarray() for index in range(model.size())])
