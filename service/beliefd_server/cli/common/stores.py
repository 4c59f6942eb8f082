"""What `backup` and `restore` share. They open the store themselves, and need no server."""

from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from beliefd_server.cli.common.output import print_json, say

if TYPE_CHECKING:
    from beliefd_server.registry import Store
    from beliefd_server.registry.backup import Summary

DataDirOption = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR",
        envvar="BELIEFD_DATA_DIR",
        help="The embedded store's folder. Unset: the one that `serve` uses.",
    ),
]
RedisUrlOption = Annotated[
    str | None, typer.Option(metavar="URL", envvar="BELIEFD_REDIS_URL", help="A Redis store.")
]


def chosen_store(
    context: typer.Context,
    data_dir: Path | None,
    redis_url: str | None,
    *,
    allow_volatile: bool,
    create: bool,
    assume_durable: bool = False,
) -> "closing[Store]":
    """A store named by a flag wins over one named in the environment."""
    from beliefd_server.registry import default_data_dir, open_store

    if data_dir is not None and redis_url is not None:
        typed = [name for name in ("data_dir", "redis_url") if was_typed(context, name)]
        if len(typed) != 1:
            raise typer.BadParameter("give either --data-dir or --redis-url")
        if typed == ["data_dir"]:
            redis_url = None
    if redis_url is not None:
        return closing(
            open_store(
                redis_url=redis_url, allow_volatile=allow_volatile, assume_durable=assume_durable
            )
        )
    return closing(open_store(data_dir=data_dir or default_data_dir(), create=create))


def report(summary: "Summary", verb: str, route: str, *, json: bool) -> None:
    if json:
        print_json(asdict(summary))
        return
    counts = {"model": summary.models, "version": summary.versions, "label": summary.labels}
    amounts = [f"{count:,} {noun}{'' if count == 1 else 's'}" for noun, count in counts.items()]
    say(f"{verb} {amounts[0]}, {amounts[1]} and {amounts[2]} {route}")
    say(*(f"{label} has moved since the backup, and stays" for label in summary.labels_left))


def was_typed(context: typer.Context, name: str) -> bool:
    source = context.get_parameter_source(name)
    return source is not None and source.name == "COMMANDLINE"
