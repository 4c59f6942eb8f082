"""The decorators that turn a function into a cached numba kernel."""

import gc
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core.compiler_lock import global_compiler_lock

from beliefd_server.jit.kernel_cache import own_cache, turn_to_compile
from beliefd_server.jit.steps import StepCompiler

Function = TypeVar("Function", bound=Callable[..., Any])

# Full fastmath would assume that no number is infinite, and ln 0 is.
_OPTIONS = {"error_model": "numpy", "fastmath": {"reassoc", "contract"}, "no_cfunc_wrapper": True}
_STEP_OPTIONS = {**_OPTIONS, "no_cpython_wrapper": True, "pipeline_class": StepCompiler}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL, and is cached on disk."""
    return _cached(function, nogil=True)


def brief_kernel(function: Function) -> Function:
    """A `kernel` that keeps the GIL, because winning it back would take longer than the work."""
    return _cached(function, nogil=False)


def routine(function: Function) -> Function:
    """Compile a step of a kernel. It allocates nothing, so it counts no references either.

    It must never return an array, even within a tuple: its caller would free that array.
    """
    compiler = numba.njit(_nrt=False, **_STEP_OPTIONS)
    return cast(Function, compiler(function))


def inlined(function: Function) -> Function:
    """Compile a `routine` so small or so hot that a call would cost more than its work."""
    compiler = numba.njit(_nrt=False, forceinline=True, **_STEP_OPTIONS)
    return cast(Function, compiler(function))


def inlined_copy(compiled: Function) -> Function:
    """A kernel as part of a loop: a call would count references for longer than a step takes."""
    return cast(Function, inlined(cast(Any, compiled).py_func))


def allocating(function: Function) -> Function:
    """Compile a step of a kernel that makes arrays, or returns one."""
    return cast(Function, numba.njit(**_STEP_OPTIONS)(function))


def entry_point(compiled: Function) -> Function:
    """A kernel that has run, without numba's check of the types: a third of a tiny query's time."""
    (only,) = cast(Any, compiled).overloads.values()
    return cast(Function, only.entry_point)


def _cached(function: Function, nogil: bool) -> Function:
    with own_cache():
        dispatcher = numba.njit(cache=True, nogil=nogil, **_OPTIONS)(function)
    load_or_compile = dispatcher.compile

    def take_turn(signature: Any) -> Any:
        # numba's own lock first, or two threads could each hold one that the other wants.
        with global_compiler_lock, turn_to_compile(function):
            was_collecting = gc.isenabled()
            gc.disable()  # searching the compiler's objects for cycles would add a tenth
            try:
                return load_or_compile(signature)
            finally:
                if was_collecting:
                    gc.enable()

    dispatcher.compile = take_turn
    return cast(Function, dispatcher)
