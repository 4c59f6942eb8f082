"""Callers that ask again as soon as they are answered. Each function gives answers a second."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle

import grpc

import beliefd
from beliefd.encoding.evidence import add_findings
from beliefd.v1 import inference_pb2, inference_pb2_grpc
from benchmarks.serving import empty
from benchmarks.workload import Query

TASKS, THREADS = 64, 16
IN_A_MESSAGE, MESSAGES_OPEN = 256, 2


def from_threads(ask: Callable[[Query], int], queries: Sequence[Query], count: int, seconds: float):
    """`ask` says how many answers it got."""
    turns, start = cycle(queries), time.perf_counter()

    def keep_asking(_: int) -> int:
        answers = 0
        while time.perf_counter() < start + seconds:
            answers += ask(next(turns))
        return answers

    with ThreadPoolExecutor(count) as threads:
        return sum(threads.map(keep_asking, range(count))) / (time.perf_counter() - start)


def client_threads(model: beliefd.Model, queries: Sequence[Query], count: int, seconds: float):
    def ask(query: Query) -> int:
        return bool(model.posterior([query.target], query.evidence)[query.target])

    return from_threads(ask, queries, count, seconds)


def empty_threads(address: str, count: int, seconds: float) -> float:
    with grpc.insecure_channel(address) as channel:
        call = channel.unary_unary(empty.PATH, _registered_method=True)
        call(b"")
        return from_threads(lambda _: call(b"") == b"", [None], count, seconds)


def client_tasks(address: str, model: str, queries: Sequence[Query], seconds: float) -> float:
    async def main() -> float:
        async with beliefd.AsyncClient(address) as client:
            posterior, turns = client.model(model).posterior, cycle(queries)

            async def ask() -> object:
                target, evidence = next(turns)
                return (await posterior([target], evidence))[target]

            return await _from_tasks(ask, seconds)

    return asyncio.run(main())


def empty_tasks(address: str, seconds: float) -> float:
    async def main() -> float:
        async with grpc.aio.insecure_channel(address) as channel:
            call = channel.unary_unary(empty.PATH, _registered_method=True)
            return await _from_tasks(lambda: call(b""), seconds)

    return asyncio.run(main())


def stubs(address: str, model: str, queries: Sequence[Query], seconds: float) -> float:
    request = inference_pb2.QueryRequest()
    for target, evidence in queries[:IN_A_MESSAGE]:
        posterior = request.queries.add(posterior={"model": model, "targets": [target]}).posterior
        add_findings(posterior.evidence, evidence)
    with grpc.insecure_channel(address) as channel:
        query = inference_pb2_grpc.InferenceServiceStub(channel).Query

        def ask(_: Query) -> int:
            answers = (answer for response in query(request) for answer in response.answers)
            return sum(answer.HasField("posterior") for answer in answers)

        return from_threads(ask, queries, MESSAGES_OPEN, seconds)


async def _from_tasks(ask: Callable[[], Awaitable[object]], seconds: float) -> float:
    await ask()
    start = time.perf_counter()

    async def keep_asking() -> int:
        answers = 0
        while time.perf_counter() < start + seconds:
            await ask()
            answers += 1
        return answers

    answers = await asyncio.gather(*(keep_asking() for _ in range(TASKS)))
    return sum(answers) / (time.perf_counter() - start)
