"""Running a function in another process, which is killed if it takes too much memory or time.

Parsers hold the GIL, cannot be interrupted, and show how much memory they need only by taking it.
"""

from beliefd_server.resources.isolation.processes import Processes

__all__ = ["Processes"]
