"""Answers that read the same in a terminal and in a notebook."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from beliefd.results.base import Tabular
from beliefd.text import html
from beliefd.text.formatting import markup


class Listing(NamedTuple):
    headings: Sequence[str]
    rows: Iterable[Sequence[object]]


Report = Iterator[Listing | str]
"""Tables and sentences, in reading order."""


class Reported(Tabular):
    """Define `report`, and both the command line and a notebook show it."""

    def report(self) -> Report:
        raise NotImplementedError

    def _html(self) -> str:
        return "".join(
            f"<p>{markup(part)}</p>" if isinstance(part, str) else html.table(*part)
            for part in (*self.report(), *self._assumptions())
        )
