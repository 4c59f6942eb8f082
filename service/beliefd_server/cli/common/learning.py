"""The options that the commands on data share, and how their words are read."""

import csv
from pathlib import Path
from typing import Annotated

import typer

DataArgument = Annotated[
    Path, typer.Argument(metavar="DATA", exists=True, dir_okay=False, help="A CSV or Parquet file.")
]
StatesOption = Annotated[
    list[str] | None,
    typer.Option("--states", metavar="COLUMN=a,b", help="A column's states, in order."),
]
BinsOption = Annotated[
    list[str] | None,
    typer.Option(
        "--bins",
        metavar="[COLUMN=]N",
        help="Cut a column, or every measurement, into N bins. COLUMN=18,65 or COLUMN=18, cuts "
        "at those edges.",
    ),
]
ContinuousOption = Annotated[
    list[str] | None,
    typer.Option(
        "--continuous",
        metavar="A,B|all",
        help="Keep these columns, or every measurement, as numbers: normal, and linear.",
    ),
]
IgnoreOption = Annotated[
    list[str] | None, typer.Option("--ignore", metavar="A,B", help="Columns to leave out.")
]
BlanksOption = Annotated[
    list[str] | None,
    typer.Option("--blanks", metavar="a,b", help="Values that mean a blank, beside NA and ?."),
]
WeightsOption = Annotated[
    str | None,
    typer.Option("--weights", metavar="COLUMN", help="How many cases each row stands for."),
]
ByOption = Annotated[
    str | None,
    typer.Option("--by", metavar="COLUMN", help="Tells which sequence each row belongs to."),
]
UnknownOption = Annotated[
    str,
    typer.Option(
        "--unknown",
        metavar="error|blank",
        help="With blank, answer without a value that the model does not know, and say so.",
    ),
]
TestOption = Annotated[
    str | None,
    typer.Option("--test", metavar="NAME", help="The test of independence: g2 (default) or chi2."),
]


def read_lists(words: list[str] | None) -> list[str] | None:
    """Each word is a line of CSV, so an item that holds a comma goes in double quotes."""
    if not words:
        return None
    return [item for line in csv.reader(words, skipinitialspace=True) for item in line if item]


def read_continuous(words: list[str] | None) -> list[str] | bool | None:
    """A column that is named `all` is written `all,`."""
    return True if words == ["all"] else read_lists(words)


def read_edges(words: list[str] | None) -> list[tuple[str, str]] | None:
    return [_edge(word) for word in words] if words else None


def read_states(words: list[str] | None) -> dict[str, list[str]]:
    return {name: read_lists([value]) or [] for name, value in map(_setting, words or ())}


def read_latent(words: list[str] | None) -> dict[str, int | list[str]] | None:
    return {
        name: int(states[0]) if len(states) == 1 and states[0].isdecimal() else states
        for name, states in read_states(words).items()
    } or None


def read_bins(words: list[str] | None) -> int | dict[str, int | list[float]]:
    if words and len(words) == 1 and words[0].isdecimal():
        return int(words[0])
    bins: dict[str, int | list[float]] = {}
    for word in words or ():
        name, _, value = word.rpartition("=")
        try:
            edges = [float(edge) for edge in value.rstrip(",").split(",")]
        except ValueError:
            name = ""
        if not name:
            raise typer.BadParameter(
                f"cannot read --bins {word}; give N alone, or COLUMN=N or COLUMN=18,65 for each"
            )
        bins[name] = int(value) if value.isdecimal() else edges
    return bins


def _edge(word: str) -> tuple[str, str]:
    ends = word.split("->" if "->" in word else ":")
    if len(ends) != 2 or not all(ends):
        raise typer.BadParameter(f"{word!r} is not an edge; write A:B, or 'A->B' in quotes")
    return ends[0].strip(), ends[1].strip()


def _setting(word: str) -> tuple[str, str]:
    name, equals, value = word.partition("=")
    if not equals:
        raise typer.BadParameter(f"{word!r} has no '='; write NAME=a,b")
    return name, value
