"""What a servicer's method knows about the call that it serves."""

from dataclasses import dataclass

from beliefd_server.resources.job import Job


@dataclass(slots=True)
class Call:
    job: Job
    """The call's memory budget and cancel flag."""
    model: str = ""
    """The ID of the model that the call reached, once found in the registry: safe as a label."""
