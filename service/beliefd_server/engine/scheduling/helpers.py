"""Threads that help a crew's leader, for as long as nobody else wants their cores."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread

from beliefd_server.engine.scheduling.crew import Crew, work
from beliefd_server.engine.scheduling.schedule import MOST_THREADS, Schedule
from beliefd_server.jit.arrays import Records
from beliefd_server.resources.job import Job

_SHORTEST_REST, _REST, _LONGEST_REST = 0.0001, 0.02, 1.0  # seconds


@contextmanager
def helped(crew: Crew, schedule: Schedule, job: Job) -> Iterator[None]:
    """Inside a lease. The helpers have ended when this does, and so have left the arena."""
    over, no_tasks = Event(), schedule.tasks[:0]
    members = range(1, min(job.memory.cores, MOST_THREADS))
    threads = [Thread(target=_help, args=(crew, member, no_tasks, job, over)) for member in members]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        over.set()
        for thread in threads:
            thread.join()


def _help(crew: Crew, member: int, no_tasks: Records, job: Job, over: Event) -> None:
    """Where other processes have the cores, spinning only takes the leader's time. So back off."""
    stalls, rest = 0, _SHORTEST_REST
    while not over.is_set():
        if crew.stalls[0] > stalls:
            stalls = int(crew.stalls[0])
            over.wait(min(_REST * 2 ** min(stalls, 10), _LONGEST_REST))
        elif job.idle_cores() >= member and work(crew, member, no_tasks, False):
            rest = _SHORTEST_REST
        else:
            over.wait(rest)
            rest = min(2 * rest, _REST)
