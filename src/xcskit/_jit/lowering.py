"""Defining a function for compiled code by emitting its LLVM IR, which Numba calls lowering."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.base import BaseContext
from numba.core.types.misc import VarArg
from numba.core.typing import Signature
from numba.extending import lower_builtin, type_callable

_ANY_ARGUMENTS = (VarArg(types.Any),)


@dataclass(frozen=True)
class CallSite:
    """A call whose IR is being emitted, with the LLVM values of its positional arguments."""

    context: BaseContext
    builder: ir.IRBuilder
    signature: Signature
    arguments: Sequence[ir.Value]

    def cast_argument(self, index: int, target_type: types.Type) -> ir.Value:
        """Emit the conversion of the argument at `index` to the Numba type `target_type`."""
        source_type = self.signature.args[index]
        return self.context.cast(self.builder, self.arguments[index], source_type, target_type)

    def emit_element_pointer(self, value_type: types.Type, element_count: int) -> ir.Value:
        """Emit a pointer to `array[start]`, where `array` and `start` are the first two arguments.

        Args:
            value_type: The Numba type of the value that will be loaded or stored there.
            element_count: How many elements of the contiguous array that value spans. Their
                indices are checked if NUMBA_BOUNDSCHECK=1.
        """
        context = self.context
        builder = self.builder
        array = context.make_array(self.signature.args[0])(context, builder, self.arguments[0])
        start = self.cast_argument(1, types.intp)
        if context.enable_boundscheck:
            last_index = builder.add(start, start.type(element_count - 1))
            cgutils.do_boundscheck(context, builder, start, array.nitems)
            cgutils.do_boundscheck(context, builder, last_index, array.nitems)
        pointer_type = context.get_value_type(value_type).as_pointer()
        return builder.bitcast(builder.gep(array.data, [start]), pointer_type)


def define_lowering(
    function: Callable[..., object],
    infer_type: Callable[..., types.Type | None],
    emit_call: Callable[[CallSite], ir.Value],
    signatures: Iterable[Sequence[object]] = (_ANY_ARGUMENTS,),
) -> None:
    """Let compiled code call `function`. Calls from Python are not affected.

    Args:
        function: A Python function or operator.
        infer_type: Maps the arguments' Numba types to the result's, or to None if this definition
            does not apply. It must have one named parameter for each argument.
        emit_call: Emits the IR of a call, and returns its result.
        signatures: The combinations of argument type classes to which `emit_call` applies.
    """
    type_callable(function)(lambda typing_context: infer_type)
    for argument_types in signatures:
        lower_builtin(function, *argument_types)(lambda *fields: emit_call(CallSite(*fields)))
