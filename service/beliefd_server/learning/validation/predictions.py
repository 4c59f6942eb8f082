"""A model's predictions of one variable, for rows that also hold the truth."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from beliefd.errors import BeliefdError, InvalidQueryError, QueryTooLargeError
from beliefd_server.data.columns import Column
from beliefd_server.data.evidence import BLANK, EvidenceColumns
from beliefd_server.data.matching import ColumnMatcher, Names
from beliefd_server.engine import Engine, engine_of
from beliefd_server.engine.mixed_batch import posterior_rows
from beliefd_server.engine.ordering.uncached import NoOrders
from beliefd_server.jit.arrays import Floats
from beliefd_server.learning.dataset.dataset import Data, Reading
from beliefd_server.learning.dataset.domains import remembering_blanks
from beliefd_server.learning.progress import Progress, Report
from beliefd_server.learning.validation.folds import Folds, Part
from beliefd_server.learning.validation.metrics import Scored
from beliefd_server.network import Network
from beliefd_server.network.names import find_variable
from beliefd_server.network.quoting import listing, quote
from beliefd_server.network.types import wrong_type
from beliefd_server.resources.job import Job

MAX_CLASSES = 2_048  # the confusion matrix is their square
COPIES_OF_PROBABILITIES = 5  # at the most, while they are scored

_CELLS_PER_CHUNK = 2**21


@dataclass(frozen=True, eq=False)
class Predictions:
    target: str
    states: tuple[str, ...]
    probabilities: Floats
    """With axes (row, state). Those of a failed row mean nothing."""
    truth: NDArray[np.int32]
    weights: Floats
    errors: dict[int, BeliefdError]
    blanked: NDArray[np.bool_]
    """Whether a row was answered without a value that the model does not know."""
    ignored: tuple[str, ...]
    sources: NDArray[np.intp]
    """Each one's row in the table. A row of several cases may be predicted in several folds."""

    def scored(self, rows: slice = slice(None)) -> Scored | None:
        """Those of these rows that did not fail, and have any weight."""
        is_scored = np.zeros(len(self.truth), np.bool_)
        is_scored[rows] = self.weights[rows] > 0
        is_scored[list(self.errors)] = False
        if not is_scored.any():
            return None
        return Scored(self.probabilities[is_scored], self.truth[is_scored], self.weights[is_scored])


def predict(
    engine: Engine, name: str, data: Data, reading: Reading, lenient: bool, job: Job
) -> Predictions:
    """Every other column that names a variable is evidence. If `lenient`, unless it is unknown."""
    network = _knowing_blanks(engine.network, reading)
    variable = network.variables[target := find_variable(network, name)]
    if not (width := len(variable.states)):
        raise wrong_type(variable.name, variable.distribution.type)
    if width > MAX_CLASSES:
        raise QueryTooLargeError(
            f"{quote(name)} has {width:,} states; the limit is {MAX_CLASSES:,}"
        )
    columns, weights = reading.divide(data)
    matched = ColumnMatcher(network).match(columns)
    used = {column.name for column in matched.values()}
    reading.refuse_counts([column for column in columns if column.name not in used], columns)
    truth, errors = _read_truth(network, target, matched.pop(target, None), columns, job)
    if not matched:
        raise InvalidQueryError(
            f"no column can be used as evidence: the columns are {listing(Names.of(columns))}, and "
            f"the variables are {listing(network.index)}"
        )
    evidence, rows = EvidenceColumns(network, matched, job, lenient=lenient), len(truth)
    step = max(_CELLS_PER_CHUNK // max(len(matched), width), 1)
    with job.hold(8 * rows * (width + 2)):
        probabilities, blanked = np.empty((rows, width)), np.zeros(rows, np.bool_)
        for start in range(0, rows, step):
            matrix = evidence.matrix(start, min(start + step, rows))
            batch = posterior_rows(engine, [variable.name], matrix, job)
            probabilities[start : start + step] = batch.probabilities
            errors |= {start + row: each for row, each in {**batch.errors, **matrix.errors}.items()}
            for found in matrix.blanked.values():
                blanked[start + found] = True
    weights = np.ones(rows) if weights is None else weights
    ignored = reading.unused(data, used)
    return Predictions(
        variable.name,
        variable.states,
        probabilities,
        truth,
        weights,
        errors,
        blanked,
        ignored,
        np.arange(rows),
    )


def cross_validate(
    learn: Callable[[Data], Network],
    name: str,
    data: Data,
    reading: Reading,
    count: int,
    seed: int,
    lenient: bool,
    job: Job,
    report: Report,
) -> tuple[Predictions, list[slice]]:
    """Each case's prediction by the model learned from the other folds, and each fold's place."""
    names, weights = Names.of(data), reading.divide(data)[1]
    folds = Folds(_classes(data[names.find(name)].coded()), weights, count, seed)

    def table_of(part: Part) -> Data:
        columns = [column.take(part.rows) for column in data]
        if reading.weights is not None and part.weights is not None:
            at = names.find(reading.weights)
            columns[at] = Column.of_numbers(names[at], part.weights).coded()
        return columns

    parts: list[Predictions] = []
    for done, (kept, held_out) in enumerate(folds):
        report(Progress("fold", done, count))
        engine = engine_of(learn(table_of(kept)), NoOrders())
        part = predict(engine, name, table_of(held_out), reading, lenient, job)
        parts.append(replace(part, sources=held_out.rows))
        if engine.network.variables[engine.network.index[part.target]].edges and (
            part.states != parts[0].states
        ):
            raise InvalidQueryError(
                f"the folds cut {quote(name)} into different bins; give their edges in bins="
            )
    ends = pairwise(accumulate((len(part.truth) for part in parts), initial=0))
    places = [slice(*pair) for pair in ends]
    return _joined(parts, places), places


def _classes(column: Column) -> NDArray[np.intp]:
    """Numbered by their text, so that the folds are the same however the table was sent."""
    return np.unique(["", *map(str, column.values)], return_inverse=True)[1][column.codes]


def _knowing_blanks(network: Network, reading: Reading) -> Network:
    if not reading.blanks:
        return network
    return network.replacing(remembering_blanks(each, reading.blanks) for each in network.variables)


def _read_truth(
    network: Network, target: int, column: Column | None, columns: Data, job: Job
) -> tuple[NDArray[np.int32], dict[int, BeliefdError]]:
    name = quote(network.variables[target].name)
    if column is None:
        raise InvalidQueryError(
            f"no column says what {name} truly is; the columns are {listing(Names.of(columns))}"
        )
    if not len(column.codes):
        raise InvalidQueryError("the data has no rows")
    matrix = EvidenceColumns(network, {target: column}, job).matrix(0, len(column.codes))
    unlabelled = InvalidQueryError(f"the row gives no one state of {name} to compare with")
    errors = dict.fromkeys(np.flatnonzero(matrix.codes[0] <= BLANK).tolist(), unlabelled)
    return matrix.codes[0].clip(0), {**errors, **matrix.errors}


def _joined(parts: list[Predictions], places: list[slice]) -> Predictions:
    """A rare state may be missing from the model of one fold."""
    fullest = max(parts, key=lambda part: len(part.states))
    states = tuple(dict.fromkeys(state for part in (fullest, *parts) for state in part.states))
    probabilities = np.zeros((places[-1].stop, len(states)))
    truth = np.zeros(len(probabilities), np.int32)
    errors: dict[int, BeliefdError] = {}
    for place, part in zip(places, parts, strict=True):
        columns = np.array([states.index(state) for state in part.states])
        probabilities[place, columns], truth[place] = part.probabilities, columns[part.truth]
        errors |= {place.start + row: error for row, error in part.errors.items()}
    return replace(
        fullest,
        states=states,
        probabilities=probabilities,
        truth=truth,
        errors=errors,
        weights=np.concatenate([part.weights for part in parts]),
        blanked=np.concatenate([part.blanked for part in parts]),
        sources=np.concatenate([part.sources for part in parts]),
    )
