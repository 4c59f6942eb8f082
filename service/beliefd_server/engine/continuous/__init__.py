"""Continuous variables: exact inference in conditional linear Gaussian networks.

Given the discrete variables, the continuous ones are jointly normal. So they are split into
groups, and each group is conditioned on its readings once for every joint state of its unobserved
discrete parents, its scope. The readings' densities are then one more factor for the discrete
engine, whose posterior of the scope weighs the normals.
"""
