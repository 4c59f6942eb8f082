"""The decorators that turn a function into a cached numba kernel."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from beliefd_server.jit.kernel_cache import own_cache

Function = TypeVar("Function", bound=Callable[..., Any])

# Full fastmath would assume that no number is infinite, and ln 0 is.
_OPTIONS = {"error_model": "numpy", "fastmath": {"reassoc", "contract"}, "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL, and is cached on disk."""
    with own_cache():
        return cast(Function, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))


def brief_kernel(function: Function) -> Function:
    """A `kernel` that keeps the GIL, because winning it back would take longer than the work."""
    with own_cache():
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))


def routine(function: Function) -> Function:
    """Compile a step of a kernel. It allocates nothing, so it counts no references either.

    It must never return an array, even within a tuple: its caller would free that array.
    """
    compiler = numba.njit(_nrt=False, no_cpython_wrapper=True, **_OPTIONS)
    return cast(Function, compiler(function))


def inlined(function: Function) -> Function:
    """Compile a `routine` so small or so hot that a call would cost more than its work."""
    compiler = numba.njit(_nrt=False, no_cpython_wrapper=True, forceinline=True, **_OPTIONS)
    return cast(Function, compiler(function))


def inlined_copy(compiled: Function) -> Function:
    """A kernel as part of a loop: a call would count references for longer than a step takes."""
    return cast(Function, inlined(cast(Any, compiled).py_func))


def allocating(function: Function) -> Function:
    """Compile a step of a kernel that makes arrays, or returns one."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def entry_point(compiled: Function) -> Function:
    """A kernel that has run, without numba's check of the types: a third of a tiny query's time."""
    (only,) = cast(Any, compiled).overloads.values()
    return cast(Function, only.entry_point)
