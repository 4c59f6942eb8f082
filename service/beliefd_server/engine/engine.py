"""The engine's front: queries in the names of one network."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from types import MappingProxyType
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from beliefd.errors import InvalidQueryError
from beliefd_server.engine import routing, warming
from beliefd_server.engine.decisions.chance_network import under_policies, without_empty_rows
from beliefd_server.engine.decisions.solver import Policy, Solver, fingerprint
from beliefd_server.engine.dense.rows import Rows
from beliefd_server.engine.factors.tables import Tables, join_tables
from beliefd_server.engine.model.actions import Action, read_action
from beliefd_server.engine.model.compiled import Model, compile_model
from beliefd_server.engine.model.elimination import ZeroTotalError
from beliefd_server.engine.model.findings import Findings, read_findings
from beliefd_server.engine.ordering.orders import OrderCache
from beliefd_server.engine.ordering.policy import find_plan
from beliefd_server.engine.planning.cost import cost_of
from beliefd_server.engine.planning.problem import (
    COUNTED,
    FREE,
    MAXIMISED,
    SOFT,
    TARGET,
    whole_problem,
)
from beliefd_server.engine.planning.recycling import recycled
from beliefd_server.engine.queries.batch import Batch, BatchRun
from beliefd_server.engine.queries.impossible_evidence import impossible
from beliefd_server.engine.queries.joint import Joint, joint
from beliefd_server.engine.queries.marginals import Posterior, marginals
from beliefd_server.engine.queries.mpe import Explanation, best_states, ranked_states
from beliefd_server.engine.routing import Purpose
from beliefd_server.engine.search.map_query import MapQuery
from beliefd_server.jit.arrays import Floats
from beliefd_server.limits import MAX_TOP
from beliefd_server.network import Network
from beliefd_server.network.names import find_variable
from beliefd_server.network.quoting import quote
from beliefd_server.network.static import require_dynamic, require_static
from beliefd_server.resources.job import Cost, Job

SEARCH_SECONDS = 1.5
_SMALL_CIRCUIT = 50_000  # operations; such a one answers every query
_BYTES_PER_VARIABLE = 600  # in Python objects
_RELATIVES_KEPT = 8
_Relative = TypeVar("_Relative", bound="Engine")
_ROUNDING = 1e-6
UNSHARED = Job()
_SUMS, _MAXIMA = Purpose.SUMS, Purpose.MAXIMA  # a global is quicker than a member


class Engine:
    """Exact inference on one network, from any number of threads.

    With a cache of `orders` it starts after a quick search, and its owner calls `improve_order`
    later. Without one there is no later, so it searches and readies its kernels at once.
    """

    actions: Mapping[int, Action] = MappingProxyType({})
    """What `do` has given each of its variables."""
    is_small = False
    """Whether its circuit answers any query in microseconds."""

    def __init__(self, network: Network, orders: OrderCache | None = None) -> None:
        compiled = without_empty_rows(network) if network.is_diagram else network
        self._open(network, partial(_compile, compiled, orders))
        if orders is None:
            self.improve_order(SEARCH_SECONDS)
            if not self.is_small:
                warming.warm_single_queries()
            if not self._models[_SUMS].circuit and not network.is_dynamic:
                warming.warm_searches()
                warming.warm_schedules()

    def _open(self, network: Network, compile_for: Callable[[Purpose], Model]) -> None:
        self.network, self._compile_for = network, compile_for
        self._own = range(len(network.variables))
        self._models: dict[Purpose, Model] = {}
        self._adopt(compile_for(_SUMS))
        self._is_static = not (network.other_types or network.is_dynamic)
        self._solver: Solver | None = None
        self._relatives: dict[object, Engine] = {}

    def _adopt(self, model: Model) -> None:
        self._models[_SUMS] = model
        self.is_small = bool(model.circuit and model.circuit.cost.operations <= _SMALL_CIRCUIT)

    @property
    def nbytes(self) -> int:
        """It grows when a query first needs a model for another purpose."""
        models = list(self._models.values())
        own = sum(model.nbytes + _BYTES_PER_VARIABLE * model.count for model in models)
        return own + sum(part.nbytes for part in (self._solver, *self._relatives.values()) if part)

    @property
    def order_size(self) -> float:
        """The entries of all maximal cliques under the best order known."""
        return self._models[_SUMS].orders.whole.size

    def cost(self) -> Cost:
        """Of all marginals without evidence."""
        model = self._models[_SUMS]
        return cost_of(recycled(find_plan(whole_problem(model.graph), model.orders, UNSHARED)))

    def improve_order(self, seconds: float, *, job: Job = UNSHARED) -> None:
        """Queries in flight keep the model that they started on."""
        self._adopt(self._models[_SUMS].with_better_order(seconds, job))

    def intervened(self, do: Mapping[str, Any] | None) -> "Engine":
        """The engine of the network in which these variables are set, whatever their parents."""
        actions = {name: value for name, value in (do or {}).items() if value is not None}
        if not actions:
            return self
        pairs = zip(self._distinct(actions), actions.values(), strict=True)
        given = {at: read_action(self.network.variables[at], value) for at, value in pairs}
        engine = DerivedEngine(self.network, lambda purpose: self._model(purpose).intervened(given))
        engine.actions = {**self.actions, **given}
        return engine

    def with_tables(self, tables: Sequence[Floats]) -> "Engine":
        """The same graph and order with other numbers, whose rows must each sum to one."""
        model = self.static_model(Purpose.COUNTS).with_tables(Tables(join_tables(tables)))
        return DerivedEngine(self.network, lambda _: model)

    def static_model(self, purpose: Purpose = _SUMS) -> Model:
        require_static(self.network)
        return self._model(purpose)

    def dynamic_model(self, purpose: Purpose = _SUMS) -> Model:
        require_dynamic(self.network)
        return self._model(purpose)

    def discrete_part(self, purpose: Purpose = _SUMS) -> Model:
        """For callers that deal with the other types themselves, which are placeholders here."""
        return self._model(purpose)

    def solver(self) -> Solver:
        """Of an influence diagram."""
        self._solver = self._solver or Solver(self._models[_SUMS])
        return self._solver

    def following(self, policies: Mapping[int, Policy]) -> "Engine":
        """The engine of the Bayesian network that a diagram becomes under these policies."""

        def build() -> Engine:
            network = under_policies(self._models[_SUMS].network, policies)
            return DerivedEngine(network, partial(_compile, network, None))

        return self.relative(fingerprint(policies), build)

    def relative(self, key: object, build: Callable[[], _Relative]) -> _Relative:
        """The engine of a network that is made from this one. The latest few are kept."""
        if (engine := self._relatives.get(key)) is None:
            latest = list(self._relatives.items())[1 - _RELATIVES_KEPT :]
            self._relatives = dict([*latest, (key, engine := build())])
        return cast("_Relative", engine)

    def posterior(
        self, targets: Iterable[str] | None, evidence: Findings, *, job: Job = UNSHARED
    ) -> Posterior:
        model = self._models[_SUMS] if self._is_static else self.static_model()
        asked, roles = model.names.targets(targets)
        known = read_findings(model, evidence)
        try:
            posteriors, log_evidence = marginals(model, known, roles, job)
        except ZeroTotalError:
            raise impossible(model, known, job) from None
        if -_ROUNDING < log_evidence < _ROUNDING and _is_blank(evidence):
            log_evidence = 0.0
        return Posterior(asked, model.state_start, posteriors, log_evidence)

    def log_evidence(self, evidence: Findings, *, job: Job = UNSHARED) -> float:
        return self.posterior((), evidence, job=job).log_evidence

    def joint(self, names: Iterable[str], evidence: Findings, *, job: Job = UNSHARED) -> Joint:
        model = self.static_model()
        variables, known = self._distinct(names), read_findings(model, evidence)
        try:
            answer = joint(model, known, variables, job)
        except ZeroTotalError:
            raise impossible(model, known, job) from None
        return replace(answer, log_evidence=0.0) if _is_blank(evidence) else answer

    def mpe(self, evidence: Findings, *, job: Job = UNSHARED) -> Explanation:
        model = self._models[_SUMS]
        if model.has_helpers or not self._is_static:
            model = self.static_model(_MAXIMA)
        known = read_findings(model, evidence)
        try:
            states, log_joint = best_states(model, known, model.all_maximised, job)
        except ZeroTotalError:
            raise impossible(model, known, job) from None
        own_states = states[: len(self._own)] if model.has_helpers else states
        return Explanation(self.network, self._own, own_states, log_joint)

    def explanations(
        self,
        evidence: Findings,
        over: Iterable[str] | None = None,
        top: int = 1,
        *,
        must_prove: bool = True,
        job: Job = UNSHARED,
    ) -> list[Explanation]:
        """The `top` most probable joint states of `over`, or of all variables, the best first.

        The other variables are summed out. There are fewer if fewer are possible.
        Unless they must be proved, they may be the best that are found by the job's deadline.
        """
        if not 1 <= top <= MAX_TOP:
            raise InvalidQueryError(f"top is {top:,}, and must be from 1 to {MAX_TOP:,}")
        asked = self._own if over is None else self._distinct(over)
        is_whole = len(asked) == len(self._own)
        model = self.static_model(_MAXIMA if is_whole else _SUMS)
        known = read_findings(model, evidence)
        columns = slice(len(asked)) if isinstance(asked, range) else asked
        query = MapQuery(model, known, model.roles(columns, MAXIMISED), top, job)
        try:
            states, log_joints, log_bound = ranked_states(
                query, len(asked) < model.count, must_prove
            )
        except ZeroTotalError:
            raise impossible(model, known, job) from None
        pairs = zip(states[:, columns], log_joints.tolist(), strict=True)
        return [Explanation(self.network, asked, *pair, log_bound) for pair in pairs]

    def posterior_batch(
        self,
        targets: Iterable[str] | None,
        variables: ArrayLike,
        states: ArrayLike,
        log_likelihoods: ArrayLike = (),
        *,
        job: Job = UNSHARED,
    ) -> Batch:
        """`states` and `log_likelihoods` are an evidence matrix, as in `data/evidence.py`."""
        asked = list(self._own) if targets is None else self._distinct(targets)
        rows = self._rows(variables, states, log_likelihoods=log_likelihoods)
        return BatchRun(self.static_model(), rows, TARGET, asked, job).run()

    def mpe_batch(
        self,
        variables: ArrayLike,
        states: ArrayLike,
        log_likelihoods: ArrayLike = (),
        *,
        job: Job = UNSHARED,
    ) -> Batch:
        rows = self._rows(variables, states, log_likelihoods=log_likelihoods)
        return BatchRun(self.static_model(_MAXIMA), rows, MAXIMISED, list(self._own), job).run()

    def expected_counts(
        self, variables: ArrayLike, states: ArrayLike, weights: ArrayLike, *, job: Job = UNSHARED
    ) -> Batch:
        rows = self._rows(variables, states, weights)
        return BatchRun(
            self.static_model(Purpose.COUNTS), rows, COUNTED, list(self._own), job
        ).run()

    def _model(self, purpose: Purpose) -> Model:
        model = self._models[_SUMS]
        if not purpose:
            return model
        if not (self.network.is_noisy if purpose == Purpose.PARAMETERS else model.has_helpers):
            return model
        if purpose == _MAXIMA and routing.keeps_every_chain(self.network):
            return model
        if purpose not in self._models:
            self._models[purpose] = self._compile_for(purpose)
        return self._models[purpose]

    def _distinct(self, names: Iterable[str]) -> list[int]:
        indices: dict[int, None] = {}
        for name in names:
            if (index := find_variable(self.network, name)) in indices:
                raise InvalidQueryError(f"{quote(name)} is named twice")
            indices[index] = None
        return list(indices)

    def _rows(
        self,
        variables: ArrayLike,
        states: ArrayLike,
        weights: ArrayLike = 1.0,
        log_likelihoods: ArrayLike = (),
    ) -> Rows:
        """Kernels check no bounds, and compile anew for a strided or read-only array."""
        indices, codes = np.array(variables, np.int64), np.require(states, np.int32, ["C", "W"])
        cardinality = self._models[_SUMS].graph.cardinality[indices]
        if codes.ndim != 2 or not len(codes) == len(indices) == len(set(indices.tolist())):
            raise ValueError("each variable needs one line of states")
        logs = np.require(log_likelihoods, np.float64, ["C", "W"])
        lowest = np.minimum(SOFT + cardinality - len(logs), FREE)
        if codes.size and ((codes.min(axis=1) < lowest) | (codes.max(axis=1) >= cardinality)).any():
            raise ValueError("a state is out of its variable's range")
        return Rows(indices, codes, np.full(codes.shape[1], weights, np.float64), logs)


class DerivedEngine(Engine):
    """An engine whose models are made from those of another."""

    def __init__(self, network: Network, derive: Callable[[Purpose], Model]) -> None:
        self._open(network, derive)


def _compile(network: Network, orders: OrderCache | None, purpose: Purpose) -> Model:
    return compile_model(network, routing.for_lowering(network, purpose), orders)


def _is_blank(evidence: Findings) -> bool:
    """Then P(evidence) is one, whatever the rounding."""
    return all(finding is None for finding in evidence.values())
