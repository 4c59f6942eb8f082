"""`beliefd restore`"""

from pathlib import Path
from typing import Annotated

import typer

from beliefd_server.cli.common.options import JsonOption
from beliefd_server.cli.common.stores import DataDirOption, RedisUrlOption, chosen_store, report

AllowVolatileOption = Annotated[
    bool,
    typer.Option(
        "--allow-volatile-store",
        envvar="BELIEFD_ALLOW_VOLATILE_STORE",
        help="Accept a Redis that may lose what it is given.",
    ),
]
AssumeDurableOption = Annotated[
    bool,
    typer.Option(
        "--assume-durable-store",
        envvar="BELIEFD_ASSUME_DURABLE_STORE",
        help="Vouch for a managed Redis; still refuse eviction.",
    ),
]


def restore(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A backup.")],
    data_dir: DataDirOption = None,
    redis_url: RedisUrlOption = None,
    allow_volatile: AllowVolatileOption = False,
    assume_durable: AssumeDurableOption = False,
    json: JsonOption = False,
) -> None:
    """Add a backup's versions and labels to a store, overwriting nothing."""
    from beliefd_server.registry.backup import restore

    with chosen_store(
        context,
        data_dir,
        redis_url,
        allow_volatile=allow_volatile,
        assume_durable=assume_durable,
        create=True,
    ) as store:
        report(restore(store, file), "Restored", f"from {file} to {store.name}", json=json)
