"""Having the kernels compiled, once for all of a machine's workers.

The compilers are processes of their own: in a worker, one would hold the GIL against queries. A
call that needs a kernel which they have not begun compiles it at once, at a higher priority.
"""

import hashlib
import logging
from contextlib import suppress
from pathlib import Path
from threading import Thread

from beliefd_server import warming
from beliefd_server.jit.kernel_cache import cache_lock, cache_root, platform
from beliefd_server.runtime.process.spawning import Child

_SOURCES = Path(__file__).parents[2]
_MOST_COMPILERS = 3  # each takes some hundred MiB

log = logging.getLogger(__name__)


def load_query_kernels() -> None:
    if not warming.single_queries_are_cached():
        log.info("compiling the kernels, on the first start only")
    warming.warm_up("single queries")


def compile_in_background(cores: int) -> None:
    def see_through() -> None:
        if not compile_all(cores):
            log.warning("the remaining kernels will compile at first use")

    Thread(target=see_through, name="compiler", daemon=True).start()


def compile_all(cores: int) -> bool:
    """Whether all are in the cache now."""
    receipt = _receipt()
    with cache_lock(receipt.stem):
        if receipt.exists():
            return True
        count = min(cores, _MOST_COMPILERS)
        compilers = [Child("beliefd_server.runtime.kernels") for _ in range(count)]
        statuses = [compiler.process.wait() for compiler in compilers]
        for compiler in compilers:
            compiler.end()
        if any(statuses):
            return False
        receipt.touch()
    log.info("all kernels are compiled")
    return True


def compile_unclaimed() -> None:
    """One compiler's share: each feature that no other is at."""
    receipt = _receipt()
    # Learning needs few of the engine's kernels, and so keeps a core busy while those compile.
    for feature in sorted(warming.WARM_UPS, key=lambda feature: feature != "learning"):
        with suppress(BlockingIOError), cache_lock(f"{receipt.stem}.{feature}", wait=False):
            warming.warm_up(feature)


def _receipt() -> Path:
    """A file that exists once this code has been compiled in full for this machine."""
    digest = hashlib.sha256(platform().encode())
    for source in sorted(_SOURCES.rglob("*.py")):
        digest.update(source.read_bytes())
    return cache_root() / f"{digest.hexdigest()[:16]}.complete"
