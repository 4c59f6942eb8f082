"""Starting this package's modules as processes that end when their parent does."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping
from multiprocessing.connection import Connection, Pipe
from typing import NoReturn

_LINK_VARIABLE = "BELIEFD_PARENT_LINK"


class Child:
    """A new interpreter, since gRPC does not survive a fork, and a link to it.

    When either end dies, however suddenly, reading at the other raises EOFError or OSError.
    """

    def __init__(self, module: str, environment: Mapping[str, str] | None = None) -> None:
        self.link, theirs = Pipe()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", module],  # -P: import nothing from the current folder
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env={**os.environ, **(environment or {}), _LINK_VARIABLE: str(theirs.fileno())},
                process_group=0,  # Ctrl-C is for the parent to handle
            )

    def end(self) -> int:
        """Kill it, unless it has ended, and give its exit status."""
        self.process.kill()
        self.link.close()
        return self.process.wait()


def link_to_parent() -> Connection | None:
    if _LINK_VARIABLE not in os.environ:
        return None
    # Outside the terminal's foreground group, writing a log line must not suspend the process.
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)
    return Connection(int(os.environ.pop(_LINK_VARIABLE)))


def exit_now(status: int) -> NoReturn:
    """Without waiting for threads: one that is parsing or compiling cannot be stopped."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)
