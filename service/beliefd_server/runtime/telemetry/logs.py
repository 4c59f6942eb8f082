"""One line on standard error for each event, as JSON or as text.

An exception is logged as its type and its frames. Its text is left out: it may quote evidence.
"""

import json
import logging
import os
import sys
import threading
import traceback
from datetime import UTC, datetime
from typing import Any

from beliefd_server.runtime.settings import LogFormat, LogLevel, Settings

_BUILT_IN_FIELDS = {*vars(logging.makeLogRecord({})), "message"}

log = logging.getLogger(__name__)


def configure_logs(settings: Settings) -> None:
    wants_text = settings.log_format is LogFormat.TEXT or (
        settings.log_format is LogFormat.AUTO and sys.stderr.isatty()
    )
    handler = logging.StreamHandler()
    handler.setFormatter(TextFormatter() if wants_text else JsonFormatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("beliefd_server").setLevel(settings.log_level.upper())
    logging.captureWarnings(True)
    if settings.log_level is not LogLevel.DEBUG:
        # gRPC's core writes a line of its own, in no format of ours, for each failed handshake.
        os.environ.setdefault("GRPC_VERBOSITY", "ERROR")
    threading.excepthook = lambda crash: log.error("a thread died", exc_info=crash.exc_value)
    sys.unraisablehook = lambda crash: log.error("a clean-up failed", exc_info=crash.exc_value)


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        heading = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "event": _event(record),
            "pid": record.process,
        }
        exceptions = _exceptions(record)
        ending = {"exceptions": exceptions} if exceptions else {}
        return json.dumps(heading | _fields(record) | ending, default=str)


class TextFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        words = [self.formatTime(record, "%H:%M:%S"), f"{record.levelname:<7}", _event(record)]
        words += [
            f"{key}={json.dumps(value, default=str)}" for key, value in _fields(record).items()
        ]
        lines = [" ".join(words)]
        for exception in _exceptions(record):
            lines += [f"  {exception['type']}", *(f"    {each}" for each in exception["frames"])]
        return "\n".join(lines)


def _event(record: logging.LogRecord) -> str:
    is_ours = record.name.startswith("beliefd_server")
    if record.exc_info and not is_ours:  # libraries paste the exception's text into the message
        return f"error in {record.name}"
    return record.getMessage()


def _fields(record: logging.LogRecord) -> dict[str, Any]:
    return {key: value for key, value in vars(record).items() if key not in _BUILT_IN_FIELDS}


def _exceptions(record: logging.LogRecord) -> list[dict[str, Any]]:
    """The record's exception, then what caused it."""
    chain: list[BaseException] = []
    error = record.exc_info[1] if record.exc_info else None
    while error is not None and error not in chain:
        chain.append(error)
        error = error.__cause__ or error.__context__
    return [
        {
            "type": type(each).__qualname__,
            "frames": [
                f"{frame.f_code.co_filename}:{line} in {frame.f_code.co_qualname}"
                for frame, line in traceback.walk_tb(each.__traceback__)
            ],
        }
        for each in chain
    ]
