"""The methods of the clients and of a model's handle: a module for each gRPC service.

A call is one `@operation` method, which builds its request, sends it through `self._link` and wraps
the response in a class from `results`. `handle.Model` and `client` inherit these modules' classes.
"""
