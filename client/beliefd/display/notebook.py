"""Models and answers as HTML. Names are escaped, and long tables are cut short."""

from collections.abc import Iterable, Iterator, Sequence
from importlib.util import find_spec
from inspect import iscoroutine
from itertools import islice
from typing import Any

from beliefd.calls.handle import Model
from beliefd.errors import BeliefdError
from beliefd.results.base import Answer, Tabular
from beliefd.results.explanation import Explanation
from beliefd.results.graph import Description, Independence
from beliefd.results.posterior import Posterior
from beliefd.text.formatting import markup, probability

_MOST_ROWS = 120
_MOST_DATA_ROWS = 20
_MOST_COLUMNS = 30
_MOST_DRAWN = 120
_MOST_OPERATIONS = 1e7  # of the priors in a picture, which nobody asked for
_LEFT = 'style="text-align:left"'


class _Html(str):
    """A cell that is markup already."""


def render(value: object) -> str | None:
    if (body := _body(value)) is None:
        return None
    # These classes keep a notebook from typesetting a name with dollar signs as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore" style="overflow-x:auto">{body}</div>'


def _body(value: object) -> str | None:
    match value:
        case Model():
            return _model(value)
        case Posterior():
            return _posterior(value)
        case Explanation():
            return _explanation(value)
        case Description():
            return _description(value)
        case Independence():
            return _independence(value)
        case Tabular():
            return _columns(value)
    return None


def _model(model: Model[Any]) -> str | None:
    try:
        description: Any = model.describe()
        if iscoroutine(description):  # a display hook cannot await
            description.close()
            return None
        if len(description.variables) > _MOST_DRAWN or not find_spec("fast_sugiyama"):
            return _description(description)
        from beliefd.display.picture import draw

        cost = description.cost
        return draw(model, bars=bool(cost and cost.operations < _MOST_OPERATIONS)).svg
    except BeliefdError as error:
        return f"<p>{markup(model.reference)}: {markup(error)}</p>"


def _posterior(posterior: Posterior) -> str:
    def rows() -> Iterator[Sequence[object]]:
        for name, distribution in posterior.items():
            for at, (state, value) in enumerate(distribution.items()):
                error = "" if posterior.exact else f" ± {posterior.standard_error[name][state]:.2g}"
                yield "" if at else name, state, probability(value) + error, _bar(value)

    method = "exact" if posterior.exact else "estimated from samples"
    caption = _caption(posterior, f"{method}, ln P(evidence) = {posterior.log_evidence:z.6f}")
    return _table(("variable", "state", "probability", ""), rows(), _MOST_ROWS) + caption


def _bar(fraction: float) -> _Html:
    return _Html(
        '<div style="width:10em;background:#8882">'
        f'<div style="width:{fraction:.1%};height:0.8em;background:#3b74c4"></div></div>'
    )


def _explanation(best: Explanation) -> str:
    ranked = [best, *best.runners_up][:_MOST_COLUMNS]
    rows: list[Sequence[object]] = [
        ["P(this | evidence)", *(each.probability for each in ranked)],
        ["ln P(this, evidence)", *(each.log_joint for each in ranked)],
        *([name, *(each[name] for each in ranked)] for name in islice(best.assignment, _MOST_ROWS)),
    ]
    ranks = ["", *(f"#{rank}" for rank in range(1, len(ranked) + 1))]
    return _table(ranks, rows, _MOST_ROWS) + _caption(best, f"{len(best.assignment):,} variables")


def _description(description: Description) -> str:
    rows = (
        (name, ", ".join(states), ", ".join(description.parents[name]))
        for name, states in description.variables.items()
    )
    summary = (
        f"{len(description.variables):,} variables, {description.free_parameters:,} free parameters"
    )
    table = _table(("variable", "states", "parents"), rows, _MOST_ROWS)
    return table + _caption(description, summary)


def _independence(answer: Independence) -> str:
    if not answer.independent:
        verdict, reason = "May be dependent", f"open path {' - '.join(answer.open_path)}"
    elif answer.blockers:
        verdict, reason = "Independent", f"blocked at {', '.join(answer.blockers)}"
    else:
        verdict, reason = "Independent", "no path joins them"
    return f"<b>{verdict}</b>{_caption(answer, reason)}"


def _columns(result: Tabular) -> str:
    columns = result._columns()
    shown = dict(islice(columns.items(), _MOST_COLUMNS))
    rows = zip(*(column[: _MOST_DATA_ROWS + 1] for column in shown.values()), strict=True)
    count = len(next(iter(columns.values()), ()))
    size = f"{count:,} rows, {len(columns):,} columns"
    return _table(list(shown), rows, _MOST_DATA_ROWS) + _caption(result, size)


def _table(headings: Sequence[str], rows: Iterable[Sequence[object]], most: int) -> str:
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


def _caption(result: object, text: str) -> str:
    source = f"{result.model_id}@{result.version}: " if isinstance(result, Answer) else ""
    return f"<p><small>{markup(source + text)}</small></p>"
