"""The cores and the memory that this process may use, which in a container its cgroup limits."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from math import ceil
from pathlib import Path, PurePosixPath
from typing import NamedTuple

_ROOT = Path("/")
_OUTSIDE_BUDGETS = 2**30  # the most that a worker's processes take beside its budgets


class Budgets(NamedTuple):
    """One worker's, in bytes."""

    query: int = 2 * 2**30
    model: int = 2**30


def default_budgets(workers: int = 1, root: Path = _ROOT) -> Budgets:
    """The usual ones, scaled down until the workers fit in their cgroup."""
    usual = Budgets()
    if (limit := memory_limit(root)) is None:
        return usual
    share = limit / workers
    scale = min(1.0, max(share - _OUTSIDE_BUDGETS, share / 4) / sum(usual))
    return Budgets(*(int(budget * scale) for budget in usual))


def usable_cores(root: Path = _ROOT) -> int:
    """Those that it may run on, or else its CPU quota, rounded up."""
    affinity = getattr(os, "sched_getaffinity", None)
    return min([len(affinity(0)) if affinity else os.cpu_count() or 1, *_cpu_quotas(root)])


@cache
def _cpu_quotas(root: Path) -> list[int]:
    quotas = []
    for folder in _cgroups(root, "cpu"):
        words = _read(folder, "cpu.max") or _read(folder, "cpu.cfs_quota_us", "cpu.cfs_period_us")
        if words and words[0].isdecimal():  # "max" or -1 is no limit
            quotas.append(ceil(int(words[0]) / int(words[1])))
    return quotas


def memory_limit(root: Path = _ROOT) -> int | None:
    """In bytes. Version 1 of cgroups gives "no limit" as a number near 2^63."""
    limits = [
        int(word)
        for folder in _cgroups(root, "memory")
        for word in _read(folder, "memory.max") or _read(folder, "memory.limit_in_bytes")
        if word.isdecimal() and int(word) < 2**60
    ]
    return min(limits, default=None)


def _cgroups(root: Path, controller: str) -> Iterator[Path]:
    """The folders of this process's cgroup and its ancestors, each of which may set a limit.

    A container may have only its own cgroup mounted, at the top; the others then do not exist.
    """
    lines: list[str] = []
    with suppress(OSError):
        lines = (root / "proc/self/cgroup").read_text(errors="surrogateescape").splitlines()
    for line in lines:
        _, controllers, name = line.split(":", 2)
        if not controllers or controller in controllers.split(","):  # version 2 lists none
            top = root / "sys/fs/cgroup" / (controller if controllers else "")
            path = PurePosixPath(name.lstrip("/"))
            yield from (top / each for each in (path, *path.parents))


def _read(folder: Path, *names: str) -> list[str]:
    try:
        return [word for name in names for word in (folder / name).read_text().split()]
    except OSError:
        return []
