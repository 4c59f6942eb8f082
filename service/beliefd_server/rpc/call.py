"""What a servicer's method knows about the call that it serves."""

from dataclasses import dataclass
from enum import Enum

from beliefd_server.registry import Scope
from beliefd_server.resources.job import Job
from beliefd_server.rpc.traffic import UNCOUNTED, Traffic


class Role(Enum):
    """What a caller's token must allow. An admin may query too."""

    QUERY = "query"
    ADMIN = "admin"


@dataclass(frozen=True, slots=True)
class Caller:
    """Who makes a call, as its token says."""

    role: Role
    name: str = ""
    models: Scope | None = None
    """None for every model."""


ANYONE = Caller(Role.ADMIN)
"""The caller where no token is needed."""


@dataclass(slots=True, eq=False)
class Call:
    job: Job
    """The call's memory budget and cancel flag."""
    caller: Caller = ANYONE
    model: str = ""
    """The ID of the model that the call reached, once found in the registry: safe as a label."""
    appendix: list[bytes] | None = None
    """More fields of the response, serialised. None if the transport takes only a message."""
    traffic: Traffic = UNCOUNTED
