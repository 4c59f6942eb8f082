"""`beliefd backup`"""

from pathlib import Path
from typing import Annotated

import typer

from beliefd_server.cli.common.options import JsonOption
from beliefd_server.cli.common.stores import DataDirOption, RedisUrlOption, chosen_store, report


def backup(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(dir_okay=False, help="The zip file to write.")],
    data_dir: DataDirOption = None,
    redis_url: RedisUrlOption = None,
    json: JsonOption = False,
) -> None:
    """Save a store's versions and labels to a file. Servers may go on running."""
    from beliefd_server.registry.backup import back_up

    with chosen_store(context, data_dir, redis_url, allow_volatile=True, create=False) as store:
        report(back_up(store, file), "Saved", f"from {store.name} to {file}", json=json)
