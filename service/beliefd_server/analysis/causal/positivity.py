"""Positivity: whether a learned model's data showed the cases that an intervention brings about.

Where no row showed a combination of a variable's parents, its table holds only pseudo-counts. Each
such variable gets a flag, a child of those parents, and the flag's posterior is the share of the
cases in question that the data says nothing about.
"""

from collections.abc import Iterable, Sequence, Set
from contextlib import suppress
from functools import cached_property
from itertools import count

import numpy as np

from beliefd.encoding.flags import Flags, unpack_flags
from beliefd.errors import NotIdentifiableError, QueryTooLargeError
from beliefd_server.data.evidence import EvidenceMatrix
from beliefd_server.engine import Engine
from beliefd_server.engine.mixed import engine_of
from beliefd_server.engine.mixed_batch import posterior_rows
from beliefd_server.engine.model.findings import Findings
from beliefd_server.engine.ordering.uncached import NoOrders
from beliefd_server.jit.arrays import Floats
from beliefd_server.network import Deterministic, Network, Variable
from beliefd_server.network.causal.graph import closure
from beliefd_server.network.causal.identification import graph_of
from beliefd_server.network.quoting import quote
from beliefd_server.resources.job import Job

NEGLIGIBLE = 0.05
"""Up to this share of cases may be unseen. Any finite sample misses some."""
FLAG_STATES = ("seen", "unseen")


def affected_gaps(network: Network, actions: Set[int]) -> set[int]:
    """The consequences of the actions that have unseen combinations of parents."""
    graph = graph_of(network)
    if not graph.with_gaps or network.is_dynamic or network.is_diagram:
        return set()
    return (closure(actions, graph.children) - actions) & graph.with_gaps


def unseen_combinations(network: Network, variable: Variable) -> tuple[list[Variable], Flags]:
    """Its discrete parents, and the flags that have them as axes."""
    parents = (network.variables[network.index[name]] for name in variable.parents)
    discrete = [parent for parent in parents if parent.states]
    return discrete, unpack_flags(variable.provenance.unseen, [len(it.states) for it in discrete])


def unseen_error(name: str, example: str = "") -> NotIdentifiableError:
    return NotIdentifiableError(
        f"the model does not determine this effect: in over {NEGLIGIBLE:.0%} of the cases in "
        f"question, {quote(name)} has a combination of causes that no row of its data showed"
        f"{example and f', such as {example}'}. Learn from data that has such cases, narrow the "
        f"question with evidence, or give {quote(name)} those rows yourself with set_table"
    )


class Positivity:
    """The check on one intervention. `engine` is the model's own, and `gaps` are its variables."""

    def __init__(self, engine: Engine, do: Findings, job: Job) -> None:
        self._engine, self._network, self._do, self._job = engine, engine.network, do, job

    def require(self, gaps: Set[int], evidence: Findings) -> None:
        if gaps:
            ordered = sorted(gaps)
            shares = self._shares(self._flags(ordered), evidence)
            if shares.max() > NEGLIGIBLE:
                variable = self._network.variables[ordered[shares.argmax()]]
                raise unseen_error(variable.name, self._example(variable, evidence))

    def refuse_rows(
        self, groups: Sequence[tuple[Set[int], list[int]]], rows: EvidenceMatrix
    ) -> dict[int, NotIdentifiableError]:
        """Each group is some gaps, and the rows whose answers rest on those."""
        if not (ordered := sorted({gap for gaps, _ in groups for gap in gaps})):
            return {}
        batch = posterior_rows(self._flagged, self._flags(ordered), rows, self._job)
        are_unseen = dict(zip(ordered, batch.probabilities.T[1::2] > NEGLIGIBLE, strict=True))
        errors: dict[int, NotIdentifiableError] = {}
        for gaps, members in groups:
            for gap in sorted(gaps):
                refused = np.compress(are_unseen[gap][members], members).tolist()
                errors |= dict.fromkeys(refused, unseen_error(self._network.variables[gap].name))
        return errors

    @cached_property
    def _flagged(self) -> Engine:
        def build() -> Engine:
            return engine_of(_with_flags(self._network), NoOrders())

        return self._engine.relative(Positivity, build).intervened(self._do)

    def _flags(self, gaps: Iterable[int]) -> list[str]:
        flags = self._flagged.network.variables[len(self._network.variables) :]
        by_gap = dict(zip(sorted(graph_of(self._network).with_gaps), flags, strict=True))
        return [by_gap[gap].name for gap in gaps]

    def _shares(self, flags: list[str], evidence: Findings) -> Floats:
        """A question that is only ever estimated has its flags estimated too."""
        engine = self._flagged
        try:
            posterior = engine.posterior(flags, evidence, job=self._job)
        except QueryTooLargeError:
            from beliefd_server.engine.sampling.importance import DEFAULT_SAMPLES, estimate

            if engine.network.other_types:
                raise
            indices = [engine.network.index[flag] for flag in flags]
            found = estimate(
                engine.static_model(), indices, evidence, DEFAULT_SAMPLES, 0, self._job
            )
            return np.array(found.probabilities)[:, 1]
        return np.array([posterior[flag][1] for flag in flags])

    def _example(self, variable: Variable, evidence: Findings) -> str:
        """The likeliest of its unseen combinations."""
        parents, unseen = unseen_combinations(self._network, variable)
        with suppress(QueryTooLargeError):
            joint = self._flagged.joint([each.name for each in parents], evidence, job=self._job)
            states = np.unravel_index((joint.table * unseen).argmax(), unseen.shape)
            pairs = zip(parents, states, strict=True)
            return " with ".join(f"{quote(it.name)} = {quote(it.states[at])}" for it, at in pairs)
        return ""


def _with_flags(network: Network) -> Network:
    """The flags come last, in the order of their variables."""
    names = (name for at in count() if (name := f"flag {at}") not in network.index)
    flags = []
    for gap in sorted(graph_of(network).with_gaps):
        parents, unseen = unseen_combinations(network, network.variables[gap])
        function = Deterministic(unseen.astype(np.int64))
        flags.append(Variable(next(names), FLAG_STATES, tuple(it.name for it in parents), function))
    return Network([*network.variables, *flags])
