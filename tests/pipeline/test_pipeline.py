"""The call pipeline, with no transport."""

import time
from dataclasses import replace
from types import SimpleNamespace

import pytest

import beliefd
from beliefd.v1.inference_pb2 import PosteriorRequest, PosteriorResponse
from beliefd_server.pipeline import Deadlines, Observer, Pipeline
from beliefd_server.resources.admission import MAX_QUEUE_SECONDS, Admission
from beliefd_server.resources.job import MemoryBudget
from beliefd_server.rpc import Caller, Method, Role
from beliefd_server.rpc.errors import code_of

ECHO = Method(
    "test", "Ask", PosteriorRequest, PosteriorResponse, False, False, Role.QUERY, lambda it, _: it
)


def method(handler, **changes):
    return replace(ECHO, handler=handler, **changes)


def until_stopped(_request, call):
    while True:
        call.job.check()
        time.sleep(0.002)


class Codes(Observer, list):
    def refused(self, method, caller, error):
        self.append(code_of(error).name)

    def ended(self, call, error, seconds):
        self.append(code_of(error).name if error else "OK")


def pipeline_of(*deadlines, max_streams=2, **options):
    admission, codes = Admission(MemoryBudget(), max_streams), Codes()
    return Pipeline(admission, Deadlines(*deadlines), observers=[codes], **options), codes


def test_a_servicer_knows_its_caller_and_only_an_admin_may_write():
    reader = Caller(Role.QUERY)
    pipeline, codes = pipeline_of(identify=lambda headers: reader if headers else None)
    who = method(lambda _, call: call.caller)
    assert pipeline.answer(pipeline.admit(who, [("token", "t")]), None) is reader
    with pytest.raises(beliefd.AccessDeniedError, match="valid token"):
        pipeline.admit(who)
    with pytest.raises(beliefd.AccessDeniedError, match="admin token"):
        pipeline.admit(replace(who, role=Role.ADMIN), [("token", "t")])
    assert codes == ["OK", "UNAUTHENTICATED", "PERMISSION_DENIED"]
    assert pipeline.admission.running == pipeline.admission.queued == 0


@pytest.mark.parametrize(("timeout", "message"), [(None, "server's 0.01 s"), (0.03, "out of time")])
def test_a_call_stops_at_its_own_deadline_or_else_the_servers(timeout, message):
    pipeline, codes = pipeline_of(0.01)
    start = time.monotonic()
    with pytest.raises(beliefd.DeadlineExceededError, match=message):
        pipeline.answer(pipeline.admit(method(until_stopped)), None, timeout)
    assert time.monotonic() - start >= (timeout or 0.01)
    assert codes == ["DEADLINE_EXCEEDED"]


def test_a_call_stops_when_its_caller_has_gone():
    pipeline, codes = pipeline_of()
    gone = SimpleNamespace(is_active=lambda: False)
    with pytest.raises(beliefd.DeadlineExceededError):
        pipeline.answer(pipeline.admit(method(until_stopped)), None, peer=gone)
    assert codes == ["CANCELLED"]


@pytest.mark.parametrize(("hides", "seen"), [(True, beliefd.BeliefdError), (False, KeyError)])
def test_only_a_caller_in_this_process_sees_a_fault(hides, seen):
    pipeline, codes = pipeline_of(hides_faults=hides)
    with pytest.raises(seen) as raised:
        pipeline.answer(pipeline.admit(method(lambda *_: {}["secret"])), None)
    assert ("secret" in str(raised.value)) is not hides
    assert codes == ["INTERNAL"]


def test_streams_have_a_limit_of_their_own_and_closing_one_frees_its_place():
    pipeline, codes = pipeline_of()
    counting = method(lambda *_: (number for number in range(3)), server_streaming=True)
    first, second = (pipeline.stream(pipeline.admit(counting), None) for _ in range(2))
    assert next(first) == next(second) == 0
    with pytest.raises(beliefd.OverloadedError):
        pipeline.admit(counting)
    assert pipeline.answer(pipeline.admit(ECHO), "hello") == "hello"
    first.close()
    assert list(pipeline.stream(pipeline.admit(counting), None)) == [0, 1, 2]
    assert list(second) == [1, 2]
    assert codes == ["UNAVAILABLE", "OK", "CANCELLED", "OK", "OK"]


def test_a_queue_that_does_not_move_takes_no_more():
    pipeline, _ = pipeline_of()
    calls = [pipeline.admit(ECHO) for _ in range(pipeline.admission.gates["query"].limit + 1)]
    calls[0].arrival -= 2 * MAX_QUEUE_SECONDS
    with pytest.raises(beliefd.OverloadedError):
        pipeline.admit(ECHO)
    pipeline.answer(calls[0], None)
    pipeline.answer(calls[1], None)
    assert pipeline.answer(pipeline.admit(ECHO), "hello") == "hello"
