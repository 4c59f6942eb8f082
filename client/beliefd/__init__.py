"""The Python client of beliefd.

`__init__.pyi` lists the public names. Each is imported on first use, so that a program loads gRPC
and numpy only if it needs them.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
