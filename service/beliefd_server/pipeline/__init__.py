"""What happens to every call, whatever carries it: access, admission, deadline, metrics and log."""

from beliefd_server.pipeline.active import ActiveCall, Metadata, Peer
from beliefd_server.pipeline.observer import Observer
from beliefd_server.pipeline.pipeline import Deadlines, Pipeline

__all__ = ["ActiveCall", "Deadlines", "Metadata", "Observer", "Peer", "Pipeline"]
