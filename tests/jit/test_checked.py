"""Checked mode catches planted mistakes. It is also the test of numba's extension API."""

import pytest

pytestmark = pytest.mark.slow

KERNELS = """
    from beliefd_server.jit.compiler import inlined, kernel, routine
    from beliefd_server.jit.intrinsics import integers, pointer

    @routine
    def total(entries, first, end):
        result = 0.0
        for at in range(first, end):
            result += entries[at]
        return result

    @inlined
    def clear(entries, first, end):
        for at in range(first, end):
            entries[at] = 0

    @kernel
    def read_array(array, first, end):
        return total(array, first, end)

    @kernel
    def read_pointer(array, first, end):
        return total(pointer(pointer(array, 1), 1), first, end)

    @kernel
    def write_pointer(array, first, end):
        clear(integers(pointer(array, 2)), first, end)
        return total(array, 0, len(array))
"""
PLANT = """
    import numpy as np
    from lab.kernels import read_array, read_pointer, write_pointer

    for function, first, end in [
        (read_array, 0, 5), (read_array, 0, 6),
        (read_pointer, 0, 3), (read_pointer, 0, 4), (read_pointer, -1, 3),
        (write_pointer, 0, 3), (write_pointer, 0, 4),
    ]:
        try:
            print(function(np.ones(8)[:5], first, end))  # with room behind, to go wrong safely
        except IndexError as error:
            print(error)
"""


def test_an_off_by_one_fails_only_in_checked_mode(project):
    project.write("kernels", KERNELS)
    assert project.run(PLANT) == ["5.0", "6.0", "3.0", "4.0", "4.0", "2.0", "2.0"]
    assert project.run(PLANT, checked=True) == [
        "5.0",
        "index is out of bounds",
        "3.0",
        "pointer index is out of bounds in total",
        "pointer index is out of bounds in total",
        "2.0",
        "pointer index is out of bounds in clear",
    ]


def test_an_arena_is_poisoned_and_never_a_larger_spare(project):
    program = """
        import numpy as np
        from beliefd_server.resources.arenas import Spares, new_arena

        arena, spares = new_arena(64), Spares()
        spares.keep(arena)
        print(np.isnan(arena).all(), arena.view(np.int32).min() > 2**30, spares.take(8, 64))
    """
    assert project.run(program, checked=True) == ["True True None"]
