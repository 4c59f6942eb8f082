"""How many threads answer the queries of one message."""

import time
from dataclasses import replace
from threading import Event, Thread

from beliefd.v1 import inference_pb2 as pb
from beliefd_server.pipeline import Pipeline
from beliefd_server.pipeline.bundles import Bundles
from beliefd_server.resources.admission import Admission
from beliefd_server.resources.job import Cost, MemoryBudget
from beliefd_server.rpc import methods

QUERIES, CROWD = 150, 16


def test_threads_that_a_stall_added_end_once_they_only_queue():
    loaded, inside, company = Event(), set(), []

    def posterior(_, call):
        inside.add(call)
        company.append(len(inside))
        if len(inside) >= CROWD:
            loaded.set()
        loaded.wait(30)
        with call.job.lease(Cost(operations=1, bytes=8)):
            time.sleep(0.001)
        inside.remove(call)
        return pb.PosteriorResponse()

    pipeline = Pipeline(Admission(MemoryBudget(cores=2)))
    rigged = [replace(method, handler=posterior) for method in methods(None)]
    query = Bundles(rigged, pipeline, lambda task: Thread(target=task).start()).method()
    request = pb.QueryRequest(queries=[{"posterior": {}}] * QUERIES)
    responses = pipeline.stream(pipeline.admit(query), request)
    kinds = [each.WhichOneof("response") for response in responses for each in response.answers]
    assert kinds == ["posterior"] * QUERIES
    assert max(company) >= CROWD
    assert min(company[3 * CROWD :]) < CROWD / 2
