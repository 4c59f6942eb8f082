"""The metrics and the log line of each call, and whether it is traced."""

import logging
import os

from beliefd import errors
from beliefd_server.pipeline import ActiveCall, Observer
from beliefd_server.rpc import Caller, Method, Role
from beliefd_server.rpc.errors import UnauthenticatedError, code_of
from beliefd_server.runtime.telemetry import metrics
from beliefd_server.runtime.telemetry.timings import TIMINGS
from beliefd_server.runtime.telemetry.traffic import TRAFFIC

_REFUSALS: dict[type, str] = {
    UnauthenticatedError: "unauthenticated",
    errors.AccessDeniedError: "permission_denied",
    errors.OverloadedError: "overloaded",
    errors.QueryTooLargeError: "too_large",
}
_TRACE_ENDPOINTS = ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")

log = logging.getLogger(__name__)


class CallMetrics(Observer):
    def refused(self, method: Method, caller: Caller | None, error: errors.BeliefdError) -> None:
        TIMINGS.count_untimed(method.name, _code(error))
        metrics.count_refusal(_REFUSALS[type(error)])
        if caller:
            TRAFFIC.called(caller.name, _code(error))

    def started(self, call: ActiveCall) -> None:
        call.traffic = TRAFFIC

    def ended(self, call: ActiveCall, error: errors.BeliefdError | None, seconds: float) -> None:
        if error and (reason := _REFUSALS.get(type(error))):
            metrics.count_refusal(reason)
        if call.method.is_bundle:  # its queries have counted their own time and caller
            TIMINGS.count_untimed(call.method.name, _code(error))
            return
        queued = call.queued
        computed = max(0.0, seconds - queued - call.idle)
        code = _code(error)
        TIMINGS.count(call.method.name, call.model, code, seconds, queued, computed)
        TRAFFIC.called(call.caller.name, code)


class CallLog(Observer):
    def ended(self, call: ActiveCall, error: errors.BeliefdError | None, seconds: float) -> None:
        # Writes are few, and an operator wants to know who made them.
        level = logging.INFO if call.method.role is Role.ADMIN else logging.DEBUG
        if log.isEnabledFor(level):
            fields = {"method": call.method.name, "model": call.model, "code": _code(error)}
            details = {"seconds": round(seconds, 6), "peer": call.peer and call.peer.peer()}
            log.log(level, "call", extra=fields | details | {"caller": call.caller.name})


def call_observers() -> list[Observer]:
    observers = [CallMetrics(), CallLog()]
    if any(map(os.environ.get, _TRACE_ENDPOINTS)):
        try:
            from beliefd_server.runtime.telemetry.traces import CallTraces

            observers.append(CallTraces())
        except ModuleNotFoundError:
            # A platform may set the variable for every program that it runs.
            log.warning("no traces are sent; install beliefd[tracing] for them")
    return observers


def _code(error: errors.BeliefdError | None) -> str:
    return code_of(error).name if error else "OK"
