"""The engine's front: queries in the names of one network."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from beliefd.errors import InvalidQueryError
from beliefd_server.engine.dense.rows import Rows
from beliefd_server.engine.factors.graph import join_tables
from beliefd_server.engine.factors.lowering import LARGEST_NOISY_TABLE, Lowered, lower
from beliefd_server.engine.model.compiled import Model, cost_of, recycled, whole_problem
from beliefd_server.engine.model.elimination import ZeroTotalError
from beliefd_server.engine.model.evidence import EvidenceReader, Findings
from beliefd_server.engine.ordering.orders import OrderCache, quick_order
from beliefd_server.engine.planning.problem import COUNTED, MAXIMISED, TARGET
from beliefd_server.engine.queries.batch import Batch, BatchRun
from beliefd_server.engine.queries.impossible_evidence import impossible
from beliefd_server.engine.queries.joint import Joint, joint
from beliefd_server.engine.queries.marginals import Posterior, Questions, marginals
from beliefd_server.engine.queries.mpe import Explanation, best_states, ranked_states
from beliefd_server.engine.search.map_query import MapQuery
from beliefd_server.jit.arrays import Floats, Integers
from beliefd_server.limits import MAX_TOP
from beliefd_server.network import Network
from beliefd_server.network.names import find_state, find_variable
from beliefd_server.network.quoting import quote
from beliefd_server.network.static import require_static
from beliefd_server.resources.job import Cost, Job

SEARCH_SECONDS = 1.5
_FEW_VARIABLES, _FEW_ENTRIES = 1_000, 20_000
_ROUNDING = 1e-6
_UNSHARED = Job()


class Engine:
    """Exact inference on one network, from any number of threads.

    With a cache of `orders` it starts after a quick search, and its owner calls `improve_order`
    later. Without one there is no later, so it searches and readies its kernels at once.
    """

    def __init__(self, network: Network, orders: OrderCache | None = None) -> None:
        self.network = network
        self._orders = orders
        self._forced: dict[int, int] = {}
        self._own = range(len(network.variables))
        self._reader = EvidenceReader(network, Model(_lower_for_sums(network), orders))
        self._questions = Questions(network, self._reader.model)
        self._unforced: Engine | None = None
        if orders is None:
            self.improve_order(SEARCH_SECONDS)
            self._warm_up()

    @property
    def searched(self) -> bool:
        """Whether the cache had no order for this structure."""
        return self._reader.model.searched

    @property
    def nbytes(self) -> int:
        model = self._reader.model
        # With noisy variables there may be a second model, whose tables are that much larger.
        noisy = 8 * LARGEST_NOISY_TABLE * len(model.chains)
        return model.nbytes + noisy + self._sequence_bytes + 600 * model.count

    @property
    def order_size(self) -> float:
        """The entries of all maximal cliques under the best order known."""
        return self._reader.model.order.size

    def cost(self) -> Cost:
        """Of all marginals without evidence."""
        model = self._reader.model
        return cost_of(recycled(model.plan(model.whole_problem(), _UNSHARED)))

    def improve_order(self, seconds: float, *, job: Job = _UNSHARED) -> None:
        self._reader.model.improve_order(seconds, job)

    def refresh_order(self) -> None:
        self._reader.model.refresh_order()

    def intervened(self, do: Mapping[str, Any] | None) -> Self:
        """The engine of the network in which these variables are set, whatever their parents."""
        actions = {name: value for name, value in (do or {}).items() if value is not None}
        if not actions:
            return self
        derived = copy.copy(self)
        derived._forced, derived._unforced = dict(self._forced), self._unforced or self
        for index, value in zip(self._distinct(actions), actions.values(), strict=True):
            derived._forced[index] = find_state(self.network.variables[index], value)
        derived._reader = self._reader.forcing(derived._forced)
        for stale in ("summing", "maximising", "_tabulated"):
            vars(derived).pop(stale, None)
        return derived

    def with_tables(self, tables: Sequence[Floats]) -> Self:
        """The same graph and order with other numbers, whose rows must each sum to one."""
        derived = copy.copy(self)
        derived._reader = copy.copy(self._tabulated)
        derived._reader.model = self._tabulated.model.with_tables(join_tables(tables))
        derived._questions = Questions(self.network, derived._reader.model)
        vars(derived).update(
            dict.fromkeys(("summing", "maximising", "_tabulated"), derived._reader)
        )
        vars(derived).pop("_all_maximised", None)
        return derived

    @cached_property
    def summing(self) -> EvidenceReader:
        """The model that sums run on, with noisy variables as chains."""
        require_static(self.network)
        return self._reader

    @cached_property
    def maximising(self) -> EvidenceReader:
        """Helpers would have to be summed out first, so small noisy variables become tables."""
        if not self.summing.model.chains:
            return self._reader
        if self._unforced:
            return self._unforced.maximising.forcing(self._forced)
        lowered = lower(self.network, LARGEST_NOISY_TABLE)
        return EvidenceReader(self.network, Model(lowered, self._orders))

    def posterior(
        self, targets: Iterable[str] | None, evidence: Findings, *, job: Job = _UNSHARED
    ) -> Posterior:
        reader = self.summing
        asked, roles = self._questions.about(targets)
        known = reader.read(evidence)
        try:
            posteriors, log_evidence = marginals(reader.model, known, roles, job)
        except ZeroTotalError:
            raise impossible(reader, known, job) from None
        if -_ROUNDING < log_evidence < _ROUNDING and _is_blank(evidence):
            log_evidence = 0.0
        return Posterior(asked, reader.model.state_start, posteriors, log_evidence)

    def log_evidence(self, evidence: Findings, *, job: Job = _UNSHARED) -> float:
        return self.posterior((), evidence, job=job).log_evidence

    def joint(self, names: Iterable[str], evidence: Findings, *, job: Job = _UNSHARED) -> Joint:
        reader = self.summing
        variables, known = self._distinct(names), reader.read(evidence)
        try:
            answer = joint(reader.model, known, variables, job)
        except ZeroTotalError:
            raise impossible(reader, known, job) from None
        return replace(answer, log_evidence=0.0) if _is_blank(evidence) else answer

    def mpe(self, evidence: Findings, *, job: Job = _UNSHARED) -> Explanation:
        reader = self.maximising
        known = reader.read(evidence)
        try:
            states, log_joint = best_states(reader.model, known, self._all_maximised, job)
        except ZeroTotalError:
            raise impossible(reader, known, job) from None
        own_states = states[: len(self._own)] if reader.model.chains else states
        return Explanation(self.network, self._own, own_states, log_joint)

    def explanations(
        self,
        evidence: Findings,
        over: Iterable[str] | None = None,
        top: int = 1,
        *,
        job: Job = _UNSHARED,
    ) -> list[Explanation]:
        """The `top` most probable joint states of `over`, or of all variables, the best first.

        The other variables are summed out. There are fewer if fewer are possible.
        """
        if not 1 <= top <= MAX_TOP:
            raise InvalidQueryError(f"top is {top:,}, and must be from 1 to {MAX_TOP:,}")
        asked = self._own if over is None else self._distinct(over)
        is_whole = len(asked) == len(self._own)
        reader = self.maximising if is_whole else self.summing
        model, known = reader.model, reader.read(evidence)
        columns = slice(len(asked)) if isinstance(asked, range) else asked
        question = MapQuery(model, known, model.roles(columns, MAXIMISED), top, job)
        try:
            states, log_joints = ranked_states(question, sums=len(asked) < model.count)
        except ZeroTotalError:
            raise impossible(reader, known, job) from None
        pairs = zip(states[:, columns], log_joints.tolist(), strict=True)
        return [Explanation(self.network, asked, *pair) for pair in pairs]

    def posterior_batch(
        self,
        targets: Iterable[str] | None,
        variables: ArrayLike,
        states: ArrayLike,
        *,
        job: Job = _UNSHARED,
    ) -> Batch:
        """`states` has a line for each of `variables` and a column for each row; -1 is a blank."""
        asked = list(self._own) if targets is None else self._distinct(targets)
        return BatchRun(self.summing, self._rows(variables, states), TARGET, asked, job).run()

    def mpe_batch(self, variables: ArrayLike, states: ArrayLike, *, job: Job = _UNSHARED) -> Batch:
        rows = self._rows(variables, states)
        return BatchRun(self.maximising, rows, MAXIMISED, list(self._own), job).run()

    def expected_counts(
        self, variables: ArrayLike, states: ArrayLike, weights: ArrayLike, *, job: Job = _UNSHARED
    ) -> Batch:
        rows = self._rows(variables, states, weights)
        return BatchRun(self._tabulated, rows, COUNTED, list(self._own), job).run()

    @cached_property
    def _all_maximised(self) -> Integers:
        return self.maximising.model.roles(slice(len(self._own)), MAXIMISED)

    @cached_property
    def _sequence_bytes(self) -> int:
        """Once it is queried, a dynamic model's tables are also held for each kind of step."""
        transitions = [each.transition for each in self.network.variables if each.transition]
        later = sum(transition.probabilities.nbytes for transition in transitions)
        return 5 * later + 4 * self._reader.model.tables.nbytes if transitions else 0

    @cached_property
    def _tabulated(self) -> EvidenceReader:
        if not self.summing.model.chains:
            return self._reader
        if self._unforced:
            return self._unforced._tabulated.forcing(self._forced)
        lowered = lower(self.network, largest_noisy_table=np.inf)
        return EvidenceReader(self.network, Model(lowered, self._orders))

    def _warm_up(self) -> None:
        """Which kernel a query needs depends on its evidence, unless the network is small."""
        from beliefd_server.engine import warming  # it makes a small engine of its own

        listed = self._reader.model.listed
        if not listed or listed.cost.operations > _FEW_ENTRIES:
            warming.warm_up()
        if not listed:
            warming.warm_up_bounds()

    def _distinct(self, names: Iterable[str]) -> list[int]:
        indices: dict[int, None] = {}
        for name in names:
            if (index := find_variable(self.network, name)) in indices:
                raise InvalidQueryError(f"{quote(name)} is named twice")
            indices[index] = None
        return list(indices)

    def _rows(self, variables: ArrayLike, states: ArrayLike, weights: ArrayLike = 1.0) -> Rows:
        """Kernels check no bounds, and compile anew for a strided or read-only array."""
        indices, codes = np.array(variables, np.int64), np.require(states, np.int32, ["C", "W"])
        cardinality = self._reader.model.graph.cardinality[indices]
        if codes.ndim != 2 or not len(codes) == len(indices) == len(set(indices.tolist())):
            raise ValueError("each variable needs one line of states")
        if codes.size and (codes.min() < -1 or (codes.max(axis=1) >= cardinality).any()):
            raise ValueError("a state is out of its variable's range")
        return Rows(indices, codes, np.full(codes.shape[1], weights, np.float64))


def _is_blank(evidence: Findings) -> bool:
    """Then P(evidence) is one, whatever the rounding."""
    return all(finding is None for finding in evidence.values())


def _lower_for_sums(network: Network) -> Lowered:
    """Chains keep a large network narrow, but in a small one they are only more to do.

    The choice is the same on every worker, as seeded samples depend on it.
    """
    chained = lower(network)
    if len(chained.helpers.owners) and len(chained.graph.cardinality) < _FEW_VARIABLES:
        tabulated = lower(network, min(LARGEST_NOISY_TABLE, _FEW_ENTRIES / 10))
        if quick_order(whole_problem(tabulated.graph)).size < _FEW_ENTRIES:
            return tabulated
    return chained
