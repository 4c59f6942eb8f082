"""Counters that threads share inside kernels. Every access is sequentially consistent."""

from typing import TYPE_CHECKING, Any

from numba import types
from numba.extending import intrinsic

if TYPE_CHECKING:

    def load(counter: Any) -> int: ...

    def fetch_add(counter: Any, change: int) -> int: ...

    def exchange(counter: Any, value: int) -> int: ...

else:

    @intrinsic
    def load(_typing: Any, counter: Any) -> Any:
        """A counter is the first entry of an array of 64-bit integers."""

        def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            address = context.make_helper(builder, counter, arguments[0]).data
            return builder.load_atomic(address, "seq_cst", 8)

        return types.int64(counter), emit

    def _update(operation: str) -> Any:
        @intrinsic
        def update(_typing: Any, counter: Any, _operand: Any) -> Any:
            """Returns the value before."""

            def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
                address = context.make_helper(builder, counter, arguments[0]).data
                return builder.atomic_rmw(operation, address, arguments[1], "seq_cst")

            return types.int64(counter, types.int64), emit

        return update

    fetch_add, exchange = _update("add"), _update("xchg")
