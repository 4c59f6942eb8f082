"""Cores and budgets follow the cgroup, as Docker, Kubernetes and systemd lay it out."""

import os

import pytest

from beliefd_server.resources.machine import Budgets, default_budgets, memory_limit, usable_cores

GIB = 2**30
VERSION_1 = "5:cpu,cpuacct:/docker/abc\n4:memory:/docker/abc\n1:name=systemd:/docker/abc\n0::/\n"
LAYOUTS = {
    "version 2, in a container": ("0::/\n", {"cpu.max": "250000 100000", "memory.max": 2 * GIB}),
    "version 2, limited by a parent slice": (
        "0::/a.slice/b.service\n",
        {
            "a.slice/cpu.max": "300000 100000",
            "a.slice/memory.max": 2 * GIB,
            "a.slice/b.service/cpu.max": "max 100000",
            "a.slice/b.service/memory.max": 8 * GIB,
        },
    ),
    "version 1, with only its own cgroup mounted": (
        VERSION_1,
        {
            "cpu/cpu.cfs_quota_us": 150000,
            "cpu/cpu.cfs_period_us": 50000,
            "memory/memory.limit_in_bytes": 2 * GIB,
        },
    ),
}
UNLIMITED = {
    "cpu/cpu.cfs_quota_us": -1,
    "cpu/cpu.cfs_period_us": 100000,
    "memory/memory.limit_in_bytes": 9223372036854771712,
    "memory.max": "max",
}


@pytest.fixture(autouse=True)
def many_cores(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)


def machine(root, membership, files):
    named = {f"sys/fs/cgroup/{name}": f"{text}\n" for name, text in files.items()}
    for name, text in (named | {"proc/self/cgroup": membership}).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_tightest_limits_count(tmp_path, layout):
    root = machine(tmp_path, *LAYOUTS[layout])
    assert (usable_cores(root), memory_limit(root)) == (3, 2 * GIB)


def test_without_limits_the_whole_machine_counts(tmp_path):
    for root in (machine(tmp_path / "linux", VERSION_1, UNLIMITED), tmp_path / "macos"):
        assert (usable_cores(root), default_budgets(4, root)) == (64, Budgets(2 * GIB, GIB))


@pytest.mark.parametrize(
    ("limit", "workers", "total"), [(64, 1, 3), (4, 1, 3), (4, 2, 1), (2.5, 1, 1.5), (1, 1, 0.25)]
)
def test_default_budgets_leave_room_for_the_processes(tmp_path, limit, workers, total):
    root = machine(tmp_path, "0::/\n", {"memory.max": int(limit * GIB)})
    assert default_budgets(workers, root) == pytest.approx((total * GIB * 2 / 3, total * GIB / 3))
