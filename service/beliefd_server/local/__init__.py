"""A client that answers in process."""

from beliefd_server.local.client import local_client

__all__ = ["local_client"]
