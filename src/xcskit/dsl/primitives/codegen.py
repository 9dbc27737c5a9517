"""Generates the Python source that applies a built-in primitive to pairs.

A primitive is written over `bool`, `int`, `Number` and `Bits`, and returns None where it is
undefined. The generated statements convert its arguments from pairs, and its result to a pair. They
run both as plain Python and inside the compiled opcode dispatcher.
"""

import textwrap
from collections.abc import Callable, Mapping, Sequence

from xcskit.dsl.types import UNDEFINED, Bits, Number, Pair, Type, ValueList

OPERAND_NAMES = ("a", "b", "c")
RETURN_UNDEFINED = "return zero, zero + UNDEFINED"

_FROM_PAIR_TEMPLATES = {
    Type.BOOL: "{0}[0] != 0",
    Type.INT: "{0}[0]",
    Type.REAL: "Number({0}[0], {0}[1])",
    Type.BITS: "Bits({0}[0], {0}[1])",
    Type.REALS: "ValueList(*{0})",
    Type.BLOCKS: "ValueList(*{0})",
}
# Adding `zero` converts an integer to the operands' width, so that all branches return one type.
_TO_PAIR_TEMPLATES = {
    Type.BOOL: "zero + ({0} == True), zero + 1",
    Type.INT: "zero + {0}, zero + 1",
    Type.REAL: "zero + {0}[0], zero + {0}[1]",
    Type.BITS: "zero + {0}[0], zero + {0}[1]",
    Type.REALS: "{0}",
    Type.BLOCKS: "{0}",
}


def generate_call(name: str, argument_types: Sequence[Type], result_type: Type) -> list[str]:
    """Return the statements that call a primitive and return its result as a pair.

    They read the pairs in OPERAND_NAMES, and `zero`, which is 0 in the integer type of the result.

    Args:
        name: The name of the primitive's function.
        argument_types: The type of each of its arguments, of which there are at most three.
        result_type: The type of its result.
    """
    integer_checks = []
    arguments = []
    for operand, value_type in zip(OPERAND_NAMES, argument_types):
        arguments.append(_FROM_PAIR_TEMPLATES[value_type].format(operand))
        if value_type is Type.INT:
            integer_checks.append(f"{operand}[1] == 1")
    result = f"{name}_result"  # unique, since Numba gives each variable one type
    return [
        f"if {' and '.join(integer_checks) or 'True'}:",
        f"    {result} = {name}({', '.join(arguments)})",
        f"    if {result} is not None:",
        f"        return {_TO_PAIR_TEMPLATES[result_type].format(result)}",
        RETURN_UNDEFINED,
    ]


def define_function(
    name: str,
    parameter_names: Sequence[str],
    body: Sequence[str],
    callees: Mapping[str, Callable[..., object]],
) -> Callable[..., Pair]:
    """Define a Python function from generated statements.

    Args:
        name: The function's name.
        parameter_names: Its parameters.
        body: Its lines, without the function's indentation.
        callees: The primitives' functions that `body` calls, by name.
    """
    header = f"def {name}({', '.join(parameter_names)}):\n"
    global_names = {
        **callees,
        "Bits": Bits,
        "Number": Number,
        "ValueList": ValueList,
        "UNDEFINED": UNDEFINED,
        "__name__": __name__,  # the JIT cache treats a function of another package as a user's
    }
    definitions: dict[str, Callable[..., Pair]] = {}
    exec(header + textwrap.indent("\n".join(body), "    "), global_names, definitions)
    return definitions[name]
