"""Having the kernels compiled, once for all of a machine's workers."""

import fcntl
import hashlib
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Thread

from beliefd_server import warming
from beliefd_server.jit.kernel_cache import cache_root, platform
from beliefd_server.runtime.process.spawning import Child

_SOURCES = Path(__file__).parents[2]

log = logging.getLogger(__name__)


def load_query_kernels() -> None:
    """Of several workers that start together, one compiles, and the others load its work."""
    if not warming.single_queries_are_cached():
        log.info("compiling the kernels: this takes up to 30 s, on the first start only")
    with _turn_to_compile("queries"):
        if not warming.single_queries_are_cached():
            warming.warm_up("single queries")
    warming.warm_up("single queries")


def compile_rest_in_background() -> None:
    """In a process of its own: in a worker, the compiler would hold the GIL against queries."""

    def see_through() -> None:
        with _turn_to_compile("rest"):
            if _receipt().exists():
                return
            compiler = Child("beliefd_server.runtime.kernels")
            status = compiler.process.wait()
            compiler.end()
        if status:
            log.warning("the remaining kernels will compile at first use", extra={"status": status})
        else:
            log.info("all kernels are compiled")

    Thread(target=see_through, name="compiler", daemon=True).start()


def compile_all() -> None:
    receipt = _receipt()
    warming.warm_up()
    receipt.touch()


def _receipt() -> Path:
    """A file that exists once this code has been compiled in full for this machine."""
    digest = hashlib.sha256(platform().encode())
    for source in sorted(_SOURCES.rglob("*.py")):
        digest.update(source.read_bytes())
    return cache_root() / f"{digest.hexdigest()[:16]}.complete"


@contextmanager
def _turn_to_compile(kernels: str) -> Iterator[None]:
    with (cache_root() / f"{kernels}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
