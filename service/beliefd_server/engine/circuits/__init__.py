"""Arithmetic circuits: a whole model as a list of the products that can be non-zero."""
