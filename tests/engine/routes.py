"""Forcing the engine's choice of algorithm, and seeing which kernels then run."""

import math
from collections import Counter

from beliefd_server.engine import routing
from beliefd_server.engine.factors.lowering import lower
from beliefd_server.engine.model import elimination
from beliefd_server.engine.planning.problem import NOTHING_KEPT, prune_and_slice
from beliefd_server.engine.queries import batch, marginals, mpe
from beliefd_server.engine.routing import explanations, sums
from beliefd_server.engine.scheduling import running
from beliefd_server.engine.search import and_or, conditioning, map_query
from beliefd_server.engine.search.best_so_far import BestSoFar
from beliefd_server.engine.search.wcsp import solver

# Where each algorithm's kernel is called, and what its arguments say of the variant.
KERNELS = [
    (marginals, "run_circuit", lambda *_: "circuit"),
    (mpe, "run_circuit", lambda *_: "circuit"),
    (elimination, "forward", lambda *given: "plan in logs" if given[4] else "plan"),
    (running, "forward", lambda *given: "slice in logs" if given[4] else "slice"),
    (solver, "explore", lambda *_: "soft arcs"),
    (and_or, "rank_by_search", lambda *_: "and/or"),
    (conditioning, "forward", lambda *given: "conditioning" + " in logs" * given[4]),
    (batch, "answer_rows", lambda task, *_: "together" if task.lanes > 1 else "sliced"),
]


class Routes:
    def __init__(self, monkeypatch):
        self.set = monkeypatch.setattr
        self.ran = Counter()
        for module, name, describe in KERNELS:
            self.set(module, name, self._counted(getattr(module, name), describe))

    def circuit(self):
        """Under `do` a model has none."""
        choose = routing.plan_for

        def circuit_or_plan(model, *rest):
            return model.circuit or choose(model, *rest)

        self.set(routing, "for_marginals", circuit_or_plan)
        self.set(explanations, "circuit_or_plan", circuit_or_plan)

    def plan(self):
        def for_explanation(query, sums, best=None):
            return routing.plan_for(query.model, query.evidence.observed, query.roles, query.job)

        self.set(routing, "for_marginals", routing.plan_for)
        self.set(routing, "for_explanation", for_explanation)

    def schedule(self):
        """However light the plan. The job's memory decides on slices and recomputation."""
        self.set(sums, "circuit_or_plan", routing.plan_for)
        self.set(sums, "HEAVY_NS", 0)

    def logarithms(self):
        for module in elimination, map_query:
            self.set(module, "SMALLEST_TRUSTED", math.inf)

    def chains(self):
        def for_lowering(network, purpose):
            return lower(network, math.inf if purpose == routing.Purpose.COUNTS else 0)

        self.set(routing, "for_lowering", for_lowering)

    def search(self, attempts_of):
        def for_explanation(query, sums, best=None):
            model, evidence, roles, _, _ = query
            problem = prune_and_slice(model.graph, evidence.observed, roles, NOTHING_KEPT, 0)
            attempts = attempts_of(query, problem, best or BestSoFar(query))
            return next(filter(None, (attempt.run() for attempt in attempts)))

        self.set(routing, "for_explanation", for_explanation)

    def batch(self, route):
        self.set(routing, "for_batch", route)

    def _counted(self, kernel, describe):
        def counted(*arguments):
            self.ran[describe(*arguments)] += 1
            return kernel(*arguments)

        return counted
