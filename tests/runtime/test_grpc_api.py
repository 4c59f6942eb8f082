"""What we use of grpcio that it does not promise to keep. Pass these before raising its bound."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event, current_thread
from types import SimpleNamespace

import grpc

from beliefd_server.runtime.calls.pools import CallPool
from tests.servers import wait_until


@contextmanager
def serving(find_behaviour, options=()):
    class Handler(grpc.GenericRpcHandler):
        def service(self, _details):
            return grpc.unary_unary_rpc_method_handler(find_behaviour())

    server = grpc.server(ThreadPoolExecutor(1, "default"), [Handler()], options=options)
    address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    try:
        yield address
    finally:
        server.stop(None).wait()


def connect(address, *options):
    return grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0), *options])


def ask(channel):
    return channel.unary_unary("/test/Ask").future(b"", timeout=30)


def test_a_handler_runs_on_its_experimental_thread_pool():
    behaviour = CallPool("chosen", 1).bind(lambda *_: current_thread().name.encode())
    with serving(lambda: behaviour) as address, connect(address) as channel:
        assert ask(channel).result() == b"chosen"


def test_abort_with_status_sends_code_details_and_trailers():
    status = SimpleNamespace(
        code=grpc.StatusCode.NOT_FOUND, details="gone", trailing_metadata=[("why-bin", b"\0")]
    )

    def refuse(_request, context):
        context.abort_with_status(status)

    with serving(lambda: refuse) as address, connect(address) as channel:
        call = ask(channel)
        assert (call.code(), call.details()) == (grpc.StatusCode.NOT_FOUND, "gone")
        assert dict(call.trailing_metadata())["why-bin"] == b"\0"


def test_the_core_turns_away_calls_past_max_pending_requests():
    limits = [
        ("grpc.server.max_pending_requests", 2),
        ("grpc.server.max_pending_requests_hard_limit", 4),
    ]
    released = Event()

    def stall():
        released.wait(30)
        return lambda *_: b""

    with serving(stall, limits) as address, connect(address) as channel:
        calls = [ask(channel) for _ in range(40)]
        try:
            wait_until(lambda: sum(call.done() for call in calls) >= 30, seconds=10)
        finally:
            released.set()
        assert 1 <= sum(call.code() == grpc.StatusCode.OK for call in calls) <= 10


def test_a_local_subchannel_pool_gives_a_channel_its_own_connection():
    def count_connections(address, local):
        option = ("grpc.use_local_subchannel_pool", local)
        with connect(address, option) as one, connect(address, option) as other:
            return len({ask(one).result(), ask(other).result()})

    with serving(lambda: lambda _, context: context.peer().encode()) as address:
        assert (count_connections(address, 0), count_connections(address, 1)) == (1, 2)


def test_the_generated_stubs_find_their_private_version_check():
    from grpc._utilities import first_version_is_lower

    assert first_version_is_lower("1.71.2", "1.72.0")
