"""The few things that kernels need and numba does not offer."""

from typing import TYPE_CHECKING, Any

from numba import config, types
from numba.extending import intrinsic

if TYPE_CHECKING:

    def is_stopped(stop: Any) -> bool: ...

    def pointer(base: Any, offset: Any) -> Any: ...

    def integers(address: Any) -> Any: ...

else:

    def _address(context: Any, builder: Any, kind: Any, value: Any) -> Any:
        is_bare = type(kind) is types.CPointer
        return value if is_bare else context.make_helper(builder, kind, value).data

    @intrinsic
    def is_stopped(_typing: Any, stop: Any) -> Any:
        """Whether `Job.stop` is set. The load is atomic, or a loop would read it only once."""

        def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            flag = _address(context, builder, stop, arguments[0])
            value = builder.load_atomic(flag, "monotonic", 4)
            return builder.icmp_signed("!=", value, value.type(0))

        return types.boolean(stop), emit

    @intrinsic
    def pointer(_typing: Any, base: Any, offset: Any) -> Any:
        """`base[offset:]` as a bare address, from a flat array or another pointer.

        Indexing it skips the test for a negative index, which keeps loops from vectorising.
        It does not keep the array alive: take it only of an array that is used again later.
        """

        def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            start = _address(context, builder, base, arguments[0])
            return builder.gep(start, [arguments[1]], inbounds=True)

        return types.CPointer(base.dtype)(base, types.intp), emit

    @intrinsic
    def integers(_typing: Any, address: Any) -> Any:
        """The same memory, read as 64-bit integers."""

        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return builder.bitcast(arguments[0], context.get_value_type(signature.return_type))

        return types.CPointer(types.int64)(address), emit

    if config.BOUNDSCHECK:  # numba then checks arrays, but not its own pointers
        from beliefd_server.jit import checked

        pointer, integers = checked.pointer, checked.integers
