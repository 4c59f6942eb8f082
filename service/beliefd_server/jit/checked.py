"""The pointers of checked mode, which know how many entries lie ahead of them.

`pointer(base, offset)` may point anywhere, but only the entries of `base[offset:]` can be used.
"""

import operator
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model


class CheckedPointer(types.CPointer):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        super().__init__(dtype)
        self.name = f"checked {self.name}"  # type: ignore[has-type]


class _Model(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: CheckedPointer) -> None:
        fields = [("data", types.CPointer(kind.dtype)), ("nitems", types.intp)]
        super().__init__(manager, kind, fields)


def _fields(context: Any, builder: Any, kind: Any, value: Any = None) -> Any:
    """The `data` and `nitems` of a pointer, or of an array, which has the same two."""
    return context.make_helper(builder, kind, value)


def _entry(context: Any, builder: Any, kind: Any, value: Any, index: Any) -> Any:
    """The address of an entry, or else an IndexError."""
    fields = _fields(context, builder, kind, value)
    # Read as unsigned, a negative index is too large.
    with cgutils.if_unlikely(builder, builder.icmp_unsigned(">=", index, fields.nitems)):
        message = f"pointer index is out of bounds in {context.fndesc.qualname}"
        context.call_conv.return_user_exc(builder, IndexError, (message,))
    return builder.gep(fields.data, [index])


def _get(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.load(_entry(context, builder, signature.args[0], *arguments))


def _set(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    builder.store(arguments[2], _entry(context, builder, signature.args[0], *arguments[:2]))


def _pointer(_typing: Any, base: Any, offset: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        whole, skipped = _fields(context, builder, base, arguments[0]), arguments[1]
        rest = _fields(context, builder, signature.return_type)
        rest.data = builder.gep(whole.data, [skipped])
        inside = builder.icmp_unsigned("<", skipped, whole.nitems)
        rest.nitems = builder.select(inside, builder.sub(whole.nitems, skipped), skipped.type(0))
        return rest._getvalue()

    return CheckedPointer(base.dtype)(base, types.intp), emit


def _integers(_typing: Any, address: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        floats = _fields(context, builder, address, arguments[0])
        same = _fields(context, builder, signature.return_type)
        same.data, same.nitems = builder.bitcast(floats.data, same.data.type), floats.nitems
        return same._getvalue()

    return CheckedPointer(types.int64)(address), emit


register_model(CheckedPointer)(_Model)
lower_builtin(operator.getitem, CheckedPointer, types.Integer)(_get)
lower_builtin(operator.setitem, CheckedPointer, types.Integer, types.Any)(_set)
pointer, integers = intrinsic(_pointer), intrinsic(_integers)
