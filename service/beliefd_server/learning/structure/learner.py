"""Learning a graph, by either method, and then its tables."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import prod

import numpy as np

from beliefd.errors import InvalidQueryError, QueryTooLargeError
from beliefd_server.data.matching import Names
from beliefd_server.learning.counting import MAX_CELLS, Cases
from beliefd_server.learning.dataset.dataset import Data, Dataset, Reading, read_dataset
from beliefd_server.learning.knowledge import Edge, Knowledge, Rules, for_types, rules_from
from beliefd_server.learning.parameters.fitting import Fit, Fitting, fit_tables
from beliefd_server.learning.progress import Report, keep_quiet
from beliefd_server.learning.provenance import with_undirected
from beliefd_server.learning.statistics import independence
from beliefd_server.learning.statistics.cases import bytes_to_count, cases_of
from beliefd_server.learning.structure.bootstrap import Strength, bootstrap
from beliefd_server.learning.structure.pc import Pc, find_pdag, statistical_test
from beliefd_server.learning.structure.pdag import Pdag, cpdag_of
from beliefd_server.learning.structure.search import Search, bytes_to_search, search
from beliefd_server.network.quoting import listing
from beliefd_server.resources.job import Job

MAX_COLUMNS = 5_000


@dataclass(frozen=True)
class Separators:
    """A pair without an edge that is in neither collection is independent given nothing."""

    sets: dict[Edge, tuple[str, ...]]
    unseparated: list[Edge]


@dataclass(frozen=True)
class Structure:
    edges: list[Edge]
    undirected: list[Edge]
    """Those of the edges whose direction is arbitrary."""
    separators: Separators | None = None
    is_exhaustive: bool = True
    notes: list[str] = field(default_factory=list)
    strengths: dict[Edge, Strength] = field(default_factory=dict)


def learn_structure(
    data: Data,
    reading: Reading,
    method: Search | Pc,
    knowledge: Knowledge,
    fitting: Fitting,
    job: Job,
    report: Report,
    resamples: int = 0,
) -> tuple[Fit, Structure]:
    if len(data) - len(reading.ignore) > MAX_COLUMNS:
        raise QueryTooLargeError(f"a graph can be learned for at most {MAX_COLUMNS:,} columns")
    named = [name for names in (*knowledge.required, *knowledge.tiers) for name in names]
    with read_dataset(data, replace(reading, variables=named), job) as dataset:
        structure = _find_structure(dataset, method, knowledge, fitting.seed, job, report)

        def find_again(resampled: Dataset) -> tuple[list[Edge], set[Edge]]:
            found = _find_structure(resampled, method, knowledge, fitting.seed, job, keep_quiet)
            return found.edges, set(found.undirected)

        if resamples:
            strengths = bootstrap(dataset, find_again, resamples, fitting.seed, job, report)
            structure = replace(structure, strengths=strengths)
        parents: list[list[int]] = [[] for _ in dataset.domains]
        for parent, child in structure.edges:
            parents[dataset.names.find(child)].append(dataset.names.find(parent))
        fit = fit_tables(dataset, parents, fitting, job, report)
        return replace(fit, network=with_undirected(fit.network, structure.undirected)), structure


def _find_structure(
    dataset: Dataset, method: Search | Pc, knowledge: Knowledge, seed: int, job: Job, report: Report
) -> Structure:
    size = len(dataset.names)
    scratch = bytes_to_count(dataset) + bytes_to_search(size)
    with job.hold(dataset.codes.nbytes + scratch):
        # Every tie is broken by position, so positions follow the names and not the columns.
        dataset = dataset.select(sorted(range(size), key=dataset.names.__getitem__))
        rules = for_types(rules_from(knowledge, dataset.names), dataset)
        dataset.require_counts()
        cases = cases_of(dataset)
        if isinstance(method, Pc):
            return _by_tests(cases, dataset.names, rules, method, job, report)
        if dataset.readings and method.score != "bic":
            raise InvalidQueryError('BDeu is for discrete columns; use score="bic", or bins=')
        edges = search(cases, rules, method, seed, job, report)
        parents = [np.flatnonzero(line).tolist() for line in edges]
        return _named(parents, cpdag_of(edges, rules), dataset.names)


def _by_tests(
    cases: Cases, names: Names, rules: Rules, options: Pc, job: Job, report: Report
) -> Structure:
    test = statistical_test(cases, options.statistic, job)
    is_mixed = 0 < np.count_nonzero(cases.amounts.line_of) < len(names)
    skeleton, pdag = find_pdag(test, rules, options, report, bool(is_mixed))
    parents = pdag.extension()
    for child, family in enumerate(parents):
        for parent in _surplus(cases, rules, child, family, job):
            family.remove(parent)
            pdag.drop(parent, child)
    notes = []
    if pdag.dropped:
        dropped = listing([f"{names[x]} - {names[y]}" for x, y in pdag.dropped])
        notes.append(
            "these edges passed every test, but broke the knowledge, the cap on parents or the "
            f"limit of {MAX_CELLS:,} entries in a table, and were left out: {dropped}"
        )
    if not skeleton.is_exhaustive:
        notes.append(
            f"there were too many sets of {skeleton.largest_given + 1} to test, so some edges may "
            "be spurious; max_given= overrides this limit"
        )
    unexplained = np.argwhere(np.triu(~(skeleton.adjacent | skeleton.is_marginal), 1)).tolist()
    unseparated = [(x, y) for x, y in unexplained if (x, y) not in skeleton.separators]
    separators = Separators(
        sets={
            (names[x], names[y]): tuple(names[at] for at in given)
            for (x, y), given in skeleton.separators.items()
        },
        unseparated=[(names[x], names[y]) for x, y in [*unseparated, *pdag.dropped]],
    )
    structure = _named(parents, pdag, names)
    return replace(
        structure, separators=separators, is_exhaustive=skeleton.is_exhaustive, notes=notes
    )


def _surplus(cases: Cases, rules: Rules, child: int, parents: list[int], job: Job) -> list[int]:
    """The weakest parents, as many as must go for the family to fit its limits."""

    def fits(kept: Sequence[int]) -> bool:
        cells = prod(cases.sizes[[*kept, child]].tolist())
        return len(kept) <= rules.max_parents and cells <= MAX_CELLS

    if fits(parents):
        return []
    kept = [parent for parent in parents if rules.required[child, parent]]
    free = [parent for parent in parents if parent not in kept and fits([*kept, parent])]
    tests = np.array([(child, parent) for parent in free], np.int64).reshape(-1, 2)
    outcomes = independence.run(cases, tests, "g2", job)
    for at in np.argsort(outcomes.degrees_of_freedom - outcomes.statistics, kind="stable"):
        if fits([*kept, free[at]]):
            kept.append(free[at])
    return [parent for parent in parents if parent not in kept]


def _named(parents: list[list[int]], pdag: Pdag, names: Names) -> Structure:
    pairs = [(parent, child) for child, family in enumerate(parents) for parent in family]
    return Structure(
        edges=[(names[x], names[y]) for x, y in pairs],
        undirected=[(names[x], names[y]) for x, y in pairs if y in pdag.undirected[x]],
    )
