"""Learning the tables of a graph that the user gives, as edges or as an existing model."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from beliefd.errors import InvalidQueryError
from beliefd_server import limits
from beliefd_server.data.matching import Names
from beliefd_server.engine import Engine, MixedEngine
from beliefd_server.learning.dataset.dataset import (
    Data,
    Dataset,
    Reading,
    declare,
    read_dataset,
    read_dataset_for,
)
from beliefd_server.learning.dataset.domains import Domain
from beliefd_server.learning.knowledge import Edge, refuse_cycles, refuse_discrete_children
from beliefd_server.learning.parameters.expectation import raise_failure
from beliefd_server.learning.parameters.fitting import Beliefs, Fit, Fitting, fit_tables
from beliefd_server.learning.parameters.m_step import Tables
from beliefd_server.learning.progress import Report
from beliefd_server.network import Network
from beliefd_server.network.names import find_variable
from beliefd_server.network.quoting import listing, quote
from beliefd_server.network.tables import full_table
from beliefd_server.resources.job import Job

Latent = Mapping[str, int | Sequence[str]]
"""Each hidden variable's states, or their number."""


@dataclass(frozen=True, eq=False)
class Template:
    """An existing model, whose graph and states the new one takes."""

    engine: Engine
    equivalent_sample_size: float = 0.0
    """How many rows its numbers are worth."""
    fixed: Collection[str] = ()
    latent: Latent = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.engine.network.is_dynamic:
            raise InvalidQueryError(
                "this model is dynamic, so it learns from sequences; call learn_sequences"
            )
        if not 0 <= self.equivalent_sample_size < 1e100:
            raise InvalidQueryError(
                f"equivalent_sample_size must be 0 or more, not {self.equivalent_sample_size}"
            )


def learn_with_edges(
    data: Data,
    reading: Reading,
    edges: Sequence[Edge],
    latent: Latent,
    fitting: Fitting,
    job: Job,
    report: Report,
) -> Fit:
    """Each column is a variable, whether or not an edge names it. Parents keep the edges' order."""
    hidden = [_hidden_domain(name, states) for name, states in latent.items()]
    for name in latent.keys() & set(Names.of(data)) - set(reading.ignore):
        raise _not_hidden(name)
    reading = replace(reading, variables=[name for edge in edges for name in edge])
    with read_dataset(data, reading, job, hidden) as dataset:
        parents: list[list[int]] = [[] for _ in dataset.domains]
        pairs = [[_find_end(dataset.names, name) for name in edge] for edge in edges]
        for parent, child in dict.fromkeys(map(tuple, pairs)):
            parents[child].append(parent)
        refuse_cycles(parents, dataset.names, "edges")
        refuse_discrete_children(pairs, dataset)
        if idle := latent.keys() - {dataset.names[at] for pair in pairs for at in pair}:
            raise InvalidQueryError(f"no edge touches the latent {listing(sorted(idle))}")
        return fit_tables(dataset, parents, fitting, job, report)


def learn_like(
    data: Data, reading: Reading, template: Template, fitting: Fitting, job: Job, report: Report
) -> Fit:
    network = template.engine.network
    fixed = {find_variable(network, name) for name in template.fixed}
    latent = {_find_latent(network, name, states) for name, states in template.latent.items()}
    with read_dataset_for(network, data, reading, job) as dataset:
        for at in sorted(latent):
            if not dataset.is_hidden[at]:
                raise _not_hidden(dataset.names[at])
        counts = None
        if template.equivalent_sample_size:
            counts = _imaginary_counts(template.engine, template.equivalent_sample_size, job)
        else:
            _refuse_missing_columns(dataset, Names.of(data), fixed | latent)
        beliefs = Beliefs(network, fixed, counts, template.equivalent_sample_size)
        return fit_tables(dataset, network.parents, fitting, job, report, beliefs)


def _find_end(names: Names, name: str) -> int:
    try:
        return names.find(name)
    except InvalidQueryError as error:
        raise InvalidQueryError(
            f"{error}. If it is a hidden variable, give its number of states in latent= (--latent)"
        ) from None


def _not_hidden(name: str) -> InvalidQueryError:
    return InvalidQueryError(f"{quote(name)} is latent, but it has a column; ignore the column")


def _hidden_domain(name: str, states: int | Sequence[str]) -> Domain:
    if isinstance(states, int):
        states = [str(state) for state in range(min(states, limits.MAX_STATES + 1))]
    return Domain(name, declare(name, states))


def _find_latent(network: Network, name: str, states: int | Sequence[str]) -> int:
    at = find_variable(network, name)
    declared = network.variables[at].states
    if (states != len(declared)) if isinstance(states, int) else (tuple(states) != declared):
        raise InvalidQueryError(f"the model gives {quote(name)} other states: {listing(declared)}")
    return at


def _imaginary_counts(engine: Engine, rows: float, job: Job) -> Tables:
    """What that many rows drawn from the network would hold, on average."""
    engine = engine.discrete if isinstance(engine, MixedEngine) else engine
    for at in range(len(engine.network.variables)):
        full_table(engine.network, at)  # refuses a noisy variable that has too many parents
    all_blank = np.full((1, 1), -1, np.int32)
    found = engine.expected_counts([0], all_blank, [rows], job=job)
    raise_failure(found)
    return found.counts


def _refuse_missing_columns(dataset: Dataset, columns: Names, excused: set[int]) -> None:
    """A misspelt heading must not quietly turn its variable into a hidden one."""
    missing = [
        dataset.names[at]
        for at in np.flatnonzero(dataset.is_hidden)
        if at not in excused and columns.match(dataset.names[at]) is None
    ]
    if missing:
        unused = f" (unused columns: {listing(dataset.ignored)})" if dataset.ignored else ""
        raise InvalidQueryError(
            f"the data has no column for {listing(missing)}{unused}; name each in latent= to "
            "learn it as a hidden variable, or in fixed= to keep its table"
        )
