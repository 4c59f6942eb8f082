"""The program of a supervised worker."""

import shutil
import signal
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from threading import Event, Thread

from beliefd.errors import BeliefdError
from beliefd_server.runtime.process.signals import StopRequest
from beliefd_server.runtime.process.spawning import exit_now, link_to_parent
from beliefd_server.runtime.process.supervisor import Assignment, Stage
from beliefd_server.runtime.telemetry.logs import configure_logs


def main(parent: Connection) -> None:
    stop = StopRequest(signal.SIGTERM)
    assignment: Assignment = parent.recv()
    may_listen = Event()
    Thread(
        target=_follow, args=[parent, may_listen, assignment.metrics_folder], daemon=True
    ).start()
    configure_logs(assignment.settings)

    # Slow to import, and the parent may die meanwhile.
    from beliefd_server.runtime.process.worker import Worker

    try:
        worker = Worker(assignment.settings, assignment.addresses)
        worker.prepare(assignment.files)
        parent.send(Stage.PREPARED)
        may_listen.wait()
        worker.listen()
    except (BeliefdError, OSError) as error:
        parent.send(str(error))
        exit_now(1)
    stop.defer()
    parent.send(Stage.SERVING)
    stop.wait(worker.tend)
    parent.send(Stage.DRAINING)
    worker.drain()
    exit_now(0)


def _follow(parent: Connection, may_listen: Event, metrics_folder: Path) -> None:
    """An orphan ends at once: it would share the port with the server that comes next."""
    with suppress(EOFError, OSError):
        while parent.recv():
            may_listen.set()
    shutil.rmtree(metrics_folder, ignore_errors=True)
    exit_now(1)


if __name__ == "__main__" and (link := link_to_parent()):
    main(link)
