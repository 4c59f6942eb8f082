"""Compile every kernel into the cache, on all cores."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from beliefd_server.resources.machine import usable_cores
from beliefd_server.warming import WARM_UPS, warm_up

if __name__ == "__main__":
    first, *rest = WARM_UPS
    warm_up(first)  # alone, since all the others use its kernels
    with ProcessPoolExecutor(usable_cores(), get_context("spawn")) as pool:
        list(pool.map(warm_up, rest))
