"""Serving the call pipeline over gRPC."""
