"""What the commands that score predictions share."""

import warnings
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from beliefd_server.cli.common.output import complain
from beliefd_server.cli.common.reports import print_report, save_picture

if TYPE_CHECKING:
    from beliefd import Evaluation

TargetArgument = Annotated[str, typer.Argument(metavar="TARGET", help="The column to predict.")]
PositiveOption = Annotated[
    str | None,
    typer.Option(metavar="STATE", help="Of the calibration curve. Unset: the second of two."),
]

_FIELDS = "target", "states", "confusion", "positive", "rows", "failed", "blanked", "ruled_out"


def reporting_failures() -> AbstractContextManager[None]:
    """`show` tells of failed rows, so the client need not warn of them."""
    return warnings.catch_warnings(action="ignore", category=UserWarning)


def show(found: "Evaluation", chart: Path | None, in_text: bool) -> None:
    if chart:
        save_picture(chart, found.chart().svg)
    if in_text:
        print_report(found.report())
    elif found.warning:
        complain(f"warning: {found.warning}")


def as_json(found: "Evaluation") -> dict[str, object]:
    return {
        **found.scores._asdict(),
        **{name: getattr(found, name) for name in _FIELDS},
        "calibration": {**found.calibration._asdict(), "cases": found.calibration_cases},
        "errors": {row: str(error) for row, error in found.errors.items()},
        "ignored": found.ignored,
    }
