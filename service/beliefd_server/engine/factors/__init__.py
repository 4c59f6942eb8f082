"""A network as flat arrays of factors, which is all that kernels see of it."""
