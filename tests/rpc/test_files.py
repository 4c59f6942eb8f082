"""Files and rows cannot pile up in memory, however many calls bring them at once."""

import errno
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import beliefd
from beliefd.encoding.rows.source import RowSource
from beliefd.v1 import rows_pb2
from beliefd_server import examples, local_client
from beliefd_server.registry.cache import models as model_cache
from beliefd_server.resources.job import Job, MemoryBudget
from beliefd_server.rpc import files
from beliefd_server.rpc.codecs.rows import read_all, read_blocks
from beliefd_server.rpc.servicers import models

CALLS = 6


def most_at_once(monkeypatch, module, name, call):
    """How many of several simultaneous calls were inside one function together."""
    function, inside, crowds = getattr(module, name), [], []

    def slowed(*arguments, **options):
        inside.append(None)
        crowds.append(len(inside))
        time.sleep(0.03)
        inside.pop()
        return function(*arguments, **options)

    monkeypatch.setattr(module, name, slowed)
    with ThreadPoolExecutor(CALLS) as pool:
        list(pool.map(call, range(CALLS)))
    assert len(crowds) == CALLS
    return max(crowds)


def file_of(rows):
    return [rows_pb2.Rows(file={"data": b"A\n" + b"x\n" * rows})]


def test_few_files_are_read_or_written_at_once(monkeypatch):
    client = local_client(examples.FLU)

    def register(number):
        client.register(f"copy-{number}", examples.FLU)

    def export(_):
        client.model("flu").export("bif")

    assert most_at_once(monkeypatch, models, "parse_network", register) <= 3
    assert most_at_once(monkeypatch, models, "write_network", export) <= 3


def test_few_models_load_at_once(monkeypatch):
    client = local_client()

    def register(number):
        network = beliefd.Network()
        network.add(f"Coin {number}", ["heads", "tails"], table=[0.5, 0.5])
        client.register(f"coin-{number}", network)

    assert most_at_once(monkeypatch, model_cache, "engine_of", register) <= 2


def test_a_small_file_passes_a_large_one_and_a_cancelled_call_stops_waiting():
    memory = MemoryBudget()
    impatient = Job(memory)
    impatient.cancel()
    with Job(memory).turn(memory.large_files):
        assert files.isolated(Job(memory), len, "small", size=1) == 5
        with pytest.raises(beliefd.DeadlineExceededError):
            files.isolated(impatient, len, "large", size=files.SMALL_BYTES + 1)
    assert impatient.waited > 0


def test_a_full_disk_is_a_reason_to_retry():
    with pytest.raises(beliefd.OverloadedError, match="folder is full"), files.spool():
        raise OSError(errno.ENOSPC, "No space left on device")


def test_a_files_rows_count_against_the_budget_that_all_calls_share():
    memory = MemoryBudget(25_000)
    with closing(read_blocks(file_of(20_000), Job(memory))) as blocks:
        next(blocks)
        assert memory.leased >= 20_000
        for rows in (file_of(10_000), RowSource({"A": ["x"] * 10_000}).pieces()):
            with pytest.raises(beliefd.OverloadedError):
                read_all(rows, Job(memory))
    assert read_all(file_of(10_000), Job(memory)).rows == 10_000
    assert memory.leased == 0
