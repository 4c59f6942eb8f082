"""Whether a write or a missing ID costs more in a large registry, in SQLite and in Redis."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Annotated
from unittest.mock import patch
from uuid import uuid4

from typer import Option

from beliefd.errors import ModelNotFoundError
from beliefd_server.registry import Registry, Store, edits, open_store
from beliefd_server.registry.cache import leases
from beliefd_server.registry.content import encode_network
from benchmarks.harness import Table, timed
from tests.redis_fixtures import RedisProcess
from tests.registry.helpers import coin

_SMALL = 30
_ROUNDS = 40
_NETWORKS = (coin(1 / number) for number in count(2))


def main(
    size: Annotated[int, Option(help="Models, and versions of one more.")] = 10_000,
) -> Iterator[Table]:
    rows = []
    for kind in ("SQLite", "Redis"):
        with ExitStack() as stack:
            stack.enter_context(patch.object(leases, "WRITE_WAIT_SECONDS", 0.0))
            small, large = (_calls(_filled(kind, each, stack)) for each in (_SMALL, size))
            for name in small:
                times = [(timed(small[name])[0], timed(large[name])[0]) for _ in range(_ROUNDS)]
                few, many = (1_000 * median(each) for each in zip(*times, strict=True))
                figures = {f"at {_SMALL}": few, f"at {size:,}": many, "ratio": many / few}
                rows.append({"store": kind, "call": name, **figures})
    note = (
        f"Medians of {_ROUNDS}, taken in turn. Each store holds so many models, and so many "
        "versions of the one that is written to. A write's wait for leases, 0.1 s at any size, is "
        "left out, and Redis keeps no file."
    )
    yield Table("registry", "Milliseconds by the registry's size", rows, notes=[note])


def _filled(kind: str, size: int, stack: ExitStack) -> Registry:
    folder = Path(stack.enter_context(TemporaryDirectory()))
    if kind == "Redis":
        redis = RedisProcess(shutil.which("redis-server") or "redis-server", folder, ())
        stack.callback(redis.kill)
        store = open_store(redis_url=redis.url, allow_volatile=True)
    else:
        store = open_store(data_dir=folder)
    for number in range(size):
        _add(store, f"model-{number}")
        _add(store, "nightly")
    return stack.enter_context(Registry(store))


def _add(store: Store, model_id: str) -> None:
    network = next(_NETWORKS)
    edit = edits.once(partial(edits.add_version, digest=network.digest, label=None), uuid4().hex)
    store.update(model_id, edit, [(network.digest, encode_network(network))])


def _calls(registry: Registry) -> dict[str, Callable[[], object]]:
    def missing() -> None:
        with suppress(ModelNotFoundError):
            registry.resolve("model-17x")

    def register(model_id: str) -> None:
        registry.register(model_id, next(_NETWORKS), request_id=uuid4().hex)

    return {
        "register a model": lambda: register(uuid4().hex),
        "register a version": lambda: register("nightly"),
        "move a label": lambda: registry.set_label("nightly", "prod", 7, request_id=uuid4().hex),
        "ask for a missing ID": missing,
    }
