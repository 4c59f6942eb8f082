"""The one list of what to compile before callers need it. A new kernel's feature belongs here."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from beliefd_server.data.columns import Column
from beliefd_server.engine import Engine, engine_of
from beliefd_server.engine.circuits.circuit import count_work
from beliefd_server.engine.continuous.scaling import scale_by_row
from beliefd_server.engine.ordering.orders import NEVER_STOP
from beliefd_server.engine.ordering.refinement import refine_order
from beliefd_server.engine.planning.problem import whole_problem
from beliefd_server.engine.planning.recycling import recycle
from beliefd_server.engine.warming import (
    tiny_network,
    warm_schedules,
    warm_searches,
    warm_single_queries,
)
from beliefd_server.jit.kernel_cache import is_cached
from beliefd_server.network import Gaussian, Network, Table, Transition, Utility, Variable
from beliefd_server.resources.job import Job

# Each warm-up imports its own feature, so that a server's start pays for the first alone.


def _warm_batches() -> None:
    Engine(tiny_network()).posterior_batch(["A"], [1], [[0, 1]])


def _warm_continuous() -> None:
    normal = Gaussian(np.zeros(()), np.zeros(0), np.ones(()))
    engine_of(Network([Variable("X", (), (), normal)])).posterior(None, {})
    scale_by_row(np.zeros((1, 1)), np.zeros(1))


def _warm_order_search() -> None:
    model = Engine(tiny_network()).static_model()
    refine_order(whole_problem(model.graph), model.orders.whole.variables, 0, 1, NEVER_STOP)


def _warm_sampling() -> None:
    from beliefd_server.engine.sampling.importance import FEWEST_SAMPLES, estimate
    from beliefd_server.engine.sampling.mixture import Mixture
    from beliefd_server.engine.sampling.plans import parents_first
    from beliefd_server.engine.sampling.proposals import by_propagation

    model, job = Engine(tiny_network()).static_model(), Job()
    estimate(model, [0], {}, FEWEST_SAMPLES, 0, job)
    problem = whole_problem(model.graph)
    proposals = by_propagation(model, model.blank, problem, parents_first(model), job)
    Mixture(proposals, model.graph, job).tally(np.array([0]), FEWEST_SAMPLES, 0, np.empty(0))


def _warm_learning() -> None:
    from beliefd_server.learning.dataset.dataset import Reading
    from beliefd_server.learning.knowledge import Knowledge
    from beliefd_server.learning.parameters.fitting import Fitting
    from beliefd_server.learning.progress import keep_quiet
    from beliefd_server.learning.structure.learner import learn_structure
    from beliefd_server.learning.structure.pc import Pc
    from beliefd_server.learning.structure.search import Search

    data = [Column(name, ("a", "b"), np.array([0, 1, 2, 2], np.uint8)) for name in "XY"]
    data.append(Column.of_numbers("Z", np.arange(4.0)))
    for method in Search(), Pc():
        learn_structure(data, Reading(), method, Knowledge(), Fitting(), Job(), keep_quiet)


def _warm_sequences() -> None:
    from beliefd_server.temporal.queries import BestPath
    from beliefd_server.temporal.reading import Timeline, read_steps

    stays = Transition(("A",), np.eye(2))
    network = Network([Variable("A", ("a", "b"), (), Table(np.full(2, 0.5)), transition=stays)])
    job = Job()
    list(BestPath(Engine(network), read_steps(network, {}, Timeline.single(2), job), [0], job))


def _warm_decisions() -> None:
    gain = Variable("U", (), ("A",), Utility(np.arange(2.0)))
    engine = Engine(Network([*tiny_network().variables, gain]))
    engine.solver().solve(engine.discrete_part().blank, Job())


def _warm_hidden_markov() -> None:
    from beliefd_server.temporal.queries import BestPath
    from beliefd_server.temporal.reading import Timeline, read_steps

    hidden, sensor = tiny_network().variables
    network = Network([replace(hidden, transition=Transition(("A",), np.eye(2))), sensor])
    job, seen = Job(), {1: Column("B", ("a",), np.ones(2, np.uint8))}
    list(BestPath(Engine(network), read_steps(network, seen, Timeline.single(2), job), [0], job))


def _warm_sensitivity() -> None:
    from beliefd_server.analysis.sensitivity import sensitivity

    sensitivity(Engine(tiny_network()), "B", "a", {}, 1, job=Job())


WARM_UPS: dict[str, Callable[[], None]] = {
    "single queries": warm_single_queries,
    "batches": _warm_batches,
    "searches": warm_searches,
    "heavy queries": warm_schedules,
    "continuous variables": _warm_continuous,
    "order search": _warm_order_search,
    "sampling": _warm_sampling,
    "learning": _warm_learning,
    "hidden Markov models": _warm_hidden_markov,
    "sequences": _warm_sequences,
    "decisions": _warm_decisions,
    "sensitivity": _warm_sensitivity,
}
"""The most urgent first. A server answers once the first has run."""


def warm_up(*features: str) -> None:
    """Compile or load the kernels of these features, or of all."""
    for feature in features or WARM_UPS:
        WARM_UPS[feature]()


def single_queries_are_cached() -> bool:
    return is_cached(recycle) and is_cached(count_work)
