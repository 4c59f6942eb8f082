"""What a supervisor and its workers tell each other."""

from collections.abc import Sequence
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from beliefd_server.runtime.addresses import Address
from beliefd_server.runtime.settings import Settings
from beliefd_server.runtime.telemetry.totals import Snapshot

HEARTBEAT_SECONDS = 0.5


class Assignment(NamedTuple):
    """The supervisor's first message."""

    settings: Settings
    addresses: list[Address]
    files: Sequence[Path]


class Order(Enum):
    LISTEN = auto()
    SEND_METRICS = auto()


class Stage(Enum):
    """What a worker reports. One that cannot start sends the reason in words."""

    STARTING = auto()
    PREPARED = auto()
    SERVING = auto()
    DRAINING = auto()


class Heartbeat(NamedTuple):
    is_progressing: bool
    metrics: Snapshot | None
    was_ordered: bool
