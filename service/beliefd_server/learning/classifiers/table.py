"""A table as it comes: which columns can be used, and which of them are numbers to bin."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from math import inf
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beliefd.errors import InvalidQueryError
from beliefd_server.data.blanks import without_blanks
from beliefd_server.data.columns import Column
from beliefd_server.data.matching import Names
from beliefd_server.jit.arrays import Floats
from beliefd_server.learning.classifiers.cuts import supervised_cuts
from beliefd_server.learning.dataset.bins import interval_names
from beliefd_server.learning.dataset.dataset import Data, Dataset, Reading, Weights, read_dataset
from beliefd_server.learning.dataset.domains import Values
from beliefd_server.network.quoting import listing, quote
from beliefd_server.resources.job import Job

_FEW_VALUES, _OFTEN = 10, 5
"""So few numbers, each seen so often, are codes: new rows are unlikely to bring another. A lone
number is no code, and gets one bin for all.
"""
_ANY_CUT = (0.0,)


class _Measurement(NamedTuple):
    values: Floats
    """Distinct and ascending."""
    ranks: NDArray[np.intp]
    """Each row's position among them, or their number for a blank."""


@dataclass(frozen=True, eq=False)
class LabelledTable:
    """Its measurements have no bins yet, since those must come from the training rows alone."""

    dataset: Dataset
    target: int
    measurements: dict[int, _Measurement]
    notes: list[str]

    @property
    def labels(self) -> NDArray[np.uint16]:
        """0 is a blank."""
        labels: NDArray[np.uint16] = self.dataset.codes[self.target]
        return labels

    def binned(self, training: NDArray[np.intp], weights: Weights, job: Job) -> Dataset:
        """All rows, with each measurement cut by what it says about the target in these."""
        dataset, classes = self.dataset, int(self.dataset.sizes[self.target])
        labels = self.labels[training].astype(np.intp) - 1
        domains, codes = list(dataset.domains), dataset.codes.copy()
        for at, (values, ranks) in self.measurements.items():
            job.check()
            width = len(values) + 1
            counts = np.bincount(labels * width + ranks[training], weights, classes * width)
            counts = counts.reshape(classes, width)[:, :-1]
            is_seen = counts.any(axis=0) & np.isfinite(values)
            cuts = supervised_cuts(values[is_seen], counts[:, is_seen].astype(float))
            codes[at] = np.append(np.searchsorted(cuts, values, side="right") + 1, 0)[ranks]
            domains[at] = replace(
                domains[at], states=interval_names(cuts), edges=(-inf, *cuts, inf)
            )
        return replace(dataset, domains=tuple(domains), codes=codes)


@contextmanager
def read_table(data: Data, reading: Reading, target: str, job: Job) -> Iterator[LabelledTable]:
    """What the caller has said of a column holds. Of the others, IDs and free text are left out."""
    columns, _ = reading.divide(data)
    target = Names.of(columns).spelling(target)
    told = Names([target, *reading.states, *reading.bins])
    replace(reading, variables=[target]).refuse_counts(columns, columns)
    measurements, unusable, read = {}, {}, {}
    for column in columns:
        job.check()
        if told.match(column.name) is not None or not len(column.codes):
            continue
        values = Values(without_blanks(column, reading.blanks or ()))
        if reason := _why_unusable(values):
            unusable[column.name] = reason
        elif not reading.default_bins and _is_measurement(values):
            measurements[column.name] = _measurement(values.column, values.numbers)
            if not np.isnan(values.numbers).any():  # so its many values need no second reading
                read[column.name] = Column(column.name, _ANY_CUT, np.sign(values.column.codes))
    if len(columns) - len(unusable) < 2:
        left_out = f"; {listing(unusable)} cannot be used" if unusable else ""
        raise InvalidQueryError(f"there is no column to predict {quote(target)} from{left_out}")
    reading = replace(
        reading,
        ignore=[*reading.ignore, *unusable],
        bins={**reading.bins, **dict.fromkeys(measurements, _ANY_CUT)},
        variables=[target],
    )
    with (
        read_dataset([read.get(each.name, each) for each in data], reading, job) as dataset,
        job.hold(3 * dataset.codes.nbytes + 8 * dataset.rows * len(measurements)),
    ):
        yield LabelledTable(
            dataset,
            dataset.names.find(target),
            {dataset.names.find(name): each for name, each in measurements.items()},
            [f"Left out {quote(name)}, which {reason}." for name, reason in unusable.items()],
        )


def _why_unusable(values: Values) -> str:
    if not values.distinct:
        return "is blank in every row"
    numbers = values.numbers[values.counts > 0]
    if np.isnan(numbers).any():
        is_text = values.look_like_an_id() and not values.look_like_a_measurement()
        return "looks like an ID or free text" if is_text else ""
    is_unique = _FEW_VALUES < values.distinct == len(values.column.codes)
    if is_unique and (np.diff(values.numbers[values.column.codes - 1]) == 1).all():
        return "numbers the rows"
    return ""


def _is_measurement(values: Values) -> bool:
    is_used = values.counts > 0
    if values.column.declared:
        return False
    if np.isnan(values.numbers[is_used]).any():
        return values.look_like_a_measurement()  # reading it then names the stray text
    return not 1 < values.distinct <= _FEW_VALUES or values.counts[is_used].min() < _OFTEN


def _measurement(column: Column, numbers: Floats) -> _Measurement:
    values, ranks = np.unique(numbers, return_inverse=True)
    return _Measurement(values, np.concatenate([[len(values)], ranks]).take(column.codes))
