"""Through a real server: streaming, progress, cancellation and the budget."""

import asyncio

import numpy as np
import pytest

import beliefd
from beliefd import DeadlineExceededError, ModelNotFoundError, QueryTooLargeError
from beliefd_server.data.columns import Column
from beliefd_server.learning.dataset.dataset import Reading
from beliefd_server.learning.knowledge import Knowledge
from beliefd_server.learning.parameters.fitting import Fitting
from beliefd_server.learning.progress import keep_quiet
from beliefd_server.learning.structure.learner import learn_structure
from beliefd_server.learning.structure.search import Search
from beliefd_server.resources.job import Job, MemoryBudget
from tests.learning.samples import LAWN, LAWN_EDGES, LAWN_SKELETON, draw, write_csv
from tests.servers import wait_until

DATA = draw(LAWN, 3_000, blanks=0.05)
ENDLESS = {"restarts": 2**31}


@pytest.fixture
def client(shared_server):
    with shared_server.client() as client:
        yield client


def assert_stopped(server, client, id):
    wait_until(lambda: server.metric("beliefd_query_memory_bytes", state="leased") == 0)
    with pytest.raises(ModelNotFoundError):
        client.versions(id)


def test_a_file_is_learned_with_progress_and_labelled(client, tmp_path):
    path, reports = write_csv(tmp_path / "lawn.csv", DATA), []
    fit = client.learn_structure("learned-lawn", path, label="new", progress=reports.append)
    assert fit.skeleton == LAWN_SKELETON
    assert list(dict.fromkeys(report.stage for report in reports)) == ["search", "count", "em"]
    assert client.model("learned-lawn@new").version == fit.model.version


def test_rows_in_many_pieces_all_count(client):
    data = {"X": ["b"] * 100_000 + ["a"] * 50_000}
    fit = client.learn_parameters("learned-pieces", data, edges=[], pseudo_count=0)
    assert fit.rows == 150_000
    assert fit.model.posterior("X")["X"]["a"] == pytest.approx(1 / 3)


def test_queries_are_answered_meanwhile_and_raising_in_the_callback_stops_the_work(
    shared_server, client
):
    model = client.learn_parameters("learned-before", DATA, edges=LAWN_EDGES).model

    def ask_then_stop(progress):
        assert model.posterior("Rain")["Rain"]["1"] == pytest.approx(0.5, abs=0.05)
        if progress.done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        client.learn_structure("learned-never", DATA, progress=ask_then_stop, **ENDLESS)
    assert_stopped(shared_server, client, "learned-never")


def test_a_deadline_stops_em(shared_server, client):
    with pytest.raises(DeadlineExceededError):
        client.learn_parameters("learned-late", DATA, edges=LAWN_EDGES, restarts=10**6, timeout=0.5)
    assert_stopped(shared_server, client, "learned-late")


def test_the_async_client_learns_and_cancels(shared_server, client):
    async def work():
        async with beliefd.AsyncClient(shared_server.address) as awaited:
            started = asyncio.Event()
            endless = asyncio.create_task(
                awaited.learn_structure(
                    "learned-cancelled", DATA, progress=lambda _: started.set(), **ENDLESS
                )
            )
            await started.wait()
            endless.cancel()
            fit = await awaited.learn_structure("learned-awaited", DATA, method="pc")
            return fit, await awaited.compare_models([fit.model], DATA)

    fit, (score,) = asyncio.run(work())
    assert score.log_likelihood == pytest.approx(fit.log_likelihood)
    assert_stopped(shared_server, client, "learned-cancelled")


def test_stopping_in_process_works_too(local):
    with pytest.raises(ZeroDivisionError):
        local.learn_structure("m", DATA, progress=lambda _: 1 / 0, **ENDLESS)
    assert local.models() == []


def test_what_cannot_fit_in_the_budget_is_refused_and_gives_its_memory_back():
    codes = np.ones(10, np.uint8)
    data = [Column(f"X{at}", ("a",), codes) for at in range(2_000)]
    job = Job(MemoryBudget(64 * 2**20))
    with pytest.raises(QueryTooLargeError, match="--query-memory"):
        learn_structure(data, Reading(), Search(), Knowledge(), Fitting(), job, keep_quiet)
    assert job.memory.leased == 0
