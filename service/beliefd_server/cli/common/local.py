"""Answering from a file, in this process. What that needs is slow to import, so it comes late."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Timer
from typing import TYPE_CHECKING, Any

from beliefd.errors import InvalidModelError, InvalidQueryError
from beliefd_server.cli.common.output import complain

if TYPE_CHECKING:
    from beliefd import Client, Model
    from beliefd.calls.operation import Blocking

_PATIENCE_SECONDS = 2


def register_file(
    client: "Client", id: str, path: Path, label: str | None = None, **reading: Any
) -> "Model[Blocking]":
    """Register, and name the file in whatever there is to say about it."""
    try:
        model = client.register(id, path, label=label, **reading)
    except InvalidModelError as error:
        raise InvalidModelError(f"{path}: {error}") from None
    for note in model.notes:
        complain(f"note: {path}: {note}")
    return model


def register_locally(client: "Client", path: Path, **reading: Any) -> "Model[Blocking]":
    from beliefd_server.formats.folders import model_id
    from beliefd_server.registry.references import check_id

    try:
        check_id(id := model_id(path))
    except InvalidQueryError:
        id = "model"  # only answers show it, so an odd file name is no reason to refuse
    return register_file(client, id, path, **reading)


def has_model_extension(path: Path) -> bool:
    from beliefd_server.formats import is_model_file

    return is_model_file(path)


@contextmanager
def explaining_compilation() -> Iterator[None]:
    """Say why a first run is slow, if it turns out to be."""
    from beliefd_server.warming import single_queries_are_cached

    note = "note: the first run compiles the engine, which takes about half a minute"
    timer = Timer(_PATIENCE_SECONDS, complain, [note])
    if not single_queries_are_cached():
        timer.start()
    try:
        yield
    finally:
        timer.cancel()
