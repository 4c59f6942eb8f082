"""HTML for notebooks. Text is escaped, and long tables are cut short."""

from collections.abc import Iterable, Sequence
from itertools import islice

from beliefd.text.formatting import markup

MAX_ROWS = 120
MAX_COLUMNS = 30
_LEFT = 'style="text-align:left"'


class _Html(str):
    """A cell that is markup already."""


class Displayed:
    """Shows itself in a notebook."""

    def _html(self) -> str | None:
        """None shows the `repr` instead."""
        return None

    def _repr_html_(self) -> str | None:
        if (body := self._html()) is None:
            return None
        # These classes keep a notebook from typesetting a name with dollar signs as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore" style="overflow-x:auto">{body}</div>'


def table(headings: Sequence[str], rows: Iterable[Sequence[object]], most: int = MAX_ROWS) -> str:
    shown = list(islice(rows, most + 1))
    if len(shown) > most:
        shown[most] = ["…"] * len(headings)
    head = "".join(f"<th {_LEFT}>{markup(heading)}</th>" for heading in headings)
    body = "".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in shown)
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"


def _cell(value: object) -> str:
    if isinstance(value, float):
        value = f"{value:.6g}"
    if not isinstance(value, _Html):
        value = markup("" if value is None else value)
    return f"<td {_LEFT}>{value}</td>"


def bar(fraction: float) -> _Html:
    return _Html(
        '<div style="width:10em;background:#8882">'
        f'<div style="width:{fraction:.1%};height:0.8em;background:#3b74c4"></div></div>'
    )
