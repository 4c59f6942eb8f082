"""The methods of the clients and of a model's handle: a module for each gRPC service."""
