"""What we use of numba that it does not promise to keep. Pass these before raising its upper bound.

`test_kernel_cache.py` does the same for its cache locators, and `test_checked.py` for its types.
"""

import re
import threading

import numba
import numpy as np

from beliefd_server.jit.compiler import allocating, entry_point, inlined, inlined_copy, routine
from beliefd_server.jit.intrinsics import integers, is_stopped, pointer


def code_of(compiled):
    (code,) = compiled.inspect_llvm().values()
    return code


def call(step):
    return numba.njit(lambda size: step(size))(3)


def test_the_private_nrt_option_turns_off_reference_counting():
    def counts_references(decorator):
        step = decorator(lambda array: len(array[1:]))
        assert numba.njit(lambda array: step(array))(np.zeros(3)) == 2
        (compiled,) = step.overloads.values()
        return compiled.target_context.enable_nrt

    assert counts_references(allocating)
    assert not counts_references(routine)


def test_a_routine_is_compiled_without_wrappers():
    step = routine(lambda size: size + 1)
    assert call(step) == 4
    assert not re.search(r"define .*(cpython|cfunc)", code_of(step))
    assert re.search(r"define .*cpython", code_of(numba.njit("int64(int64)")(step.py_func)))


def test_forceinline_reaches_llvm():
    forced, plain = inlined(lambda size: size + 1), routine(lambda size: size + 1)
    assert call(forced) == call(plain) == 4
    assert "alwaysinline" in code_of(forced)
    assert "alwaysinline" not in code_of(plain)


def test_a_dispatcher_gives_up_its_function_and_its_entry_point():
    double = numba.njit(lambda size: 2 * size)
    assert double(1) == 2
    assert entry_point(double)(4) == 8
    assert call(inlined_copy(double)) == 6


def test_intrinsics_reach_the_data_of_an_array():
    read = numba.njit(lambda array: (pointer(array, 1)[1], integers(pointer(array, 1))[0]))
    assert read(np.array([0.0, 1.0, 2.0])) == (2.0, 0x3FF0_0000_0000_0000)


def test_a_loop_sees_the_stop_flag_change():
    @numba.njit("boolean(int32[::1], int64)", nogil=True)
    def spin(stop, turns):
        while turns and not is_stopped(stop):
            turns -= 1
        return turns > 0

    stop = np.zeros(1, np.int32)
    assert not spin(stop, 10)
    threading.Timer(0.05, stop.fill, [1]).start()
    assert spin(stop, 10**11)


def test_a_step_gets_no_machine_code_of_its_own():
    step = routine(lambda size: size + 1)
    assert call(step) == 4
    (compiled,) = step.overloads.values()
    assert not compiled.target_context.codegen()._engine.is_symbol_defined(
        compiled.fndesc.mangled_name
    )


def test_every_compilation_goes_through_the_dispatchers_compile_method():
    inner, seen = numba.njit(lambda size: size + 1), []
    compile_it = inner.compile
    inner.compile = lambda signature: seen.append(signature) or compile_it(signature)
    assert (call(inner), inner(0.5)) == (4, 1.5)
    assert len(set(seen)) == 2
