"""The program of a worker."""

import logging
import signal
import time
from itertools import count
from multiprocessing.connection import Connection
from threading import Event, Lock, Thread
from typing import TYPE_CHECKING

from beliefd.errors import BeliefdError
from beliefd_server.runtime.process.messages import (
    HEARTBEAT_SECONDS,
    Assignment,
    Heartbeat,
    Order,
    Stage,
)
from beliefd_server.runtime.process.signals import StopRequest
from beliefd_server.runtime.process.spawning import exit_now, link_to_parent
from beliefd_server.runtime.telemetry.logs import configure_logs

if TYPE_CHECKING:
    from beliefd_server.runtime.process.worker import Worker

# What a worker counted since it last sent its metrics is lost if it dies.
_BEATS_BETWEEN_METRICS = 10

log = logging.getLogger(__name__)


class _Parent:
    def __init__(self, link: Connection) -> None:
        self.may_listen = Event()
        self.worker: Worker | None = None
        self._link = link
        self._sending = Lock()

    def tell(self, message: Stage | Heartbeat | str) -> None:
        with self._sending:
            self._link.send(message)

    def follow(self) -> None:
        """An orphan ends at once: it would share the port with the server that comes next."""
        try:
            for beat in count():
                order = self._link.recv() if self._link.poll(HEARTBEAT_SECONDS) else None
                if order is Order.LISTEN:
                    self.may_listen.set()
                self._beat(order is Order.SEND_METRICS, beat % _BEATS_BETWEEN_METRICS == 0)
        except (EOFError, ConnectionError):
            pass
        except Exception:
            log.exception("a worker cannot report to its supervisor")
        exit_now(1)

    def _beat(self, was_ordered: bool, is_due: bool) -> None:
        worker = self.worker
        metrics = worker.snapshot() if worker and (was_ordered or is_due) else None
        self.tell(Heartbeat(not worker or worker.is_progressing(), metrics, was_ordered))


def main(link: Connection) -> None:
    stop = StopRequest(signal.SIGTERM)
    assignment: Assignment = link.recv()
    parent = _Parent(link)
    Thread(target=parent.follow, name="heartbeat", daemon=True).start()
    configure_logs(assignment.settings)

    # Slow to import, and the parent may die meanwhile.
    from beliefd_server.runtime.process.worker import Worker

    try:
        parent.worker = worker = Worker(assignment.settings, assignment.addresses)
        worker.prepare(assignment.files)
        parent.tell(Stage.PREPARED)
        parent.may_listen.wait()
        worker.listen()
    except (BeliefdError, OSError) as error:
        parent.tell(str(error))
        exit_now(1)
    stop.defer()
    parent.tell(Stage.SERVING)
    stop.wait(time.sleep)
    parent.tell(Stage.DRAINING)
    worker.drain()
    exit_now(0)


if __name__ == "__main__" and (parent_link := link_to_parent()):
    main(parent_link)
