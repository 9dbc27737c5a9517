"""Small functions of the expression language, written by hand."""

import xcskit as xk
from xcskit.dsl.ast import Call, Input, make_call
from xcskit.dsl.clauses import make_unconditional_rule
from xcskit.dsl.domain import Exclusion
from xcskit.dsl.function import Function
from xcskit.dsl.parameters import SINGLE_BIT_STRING
from xcskit.dsl.primitives.higher_order import Loop
from xcskit.dsl.primitives.registry import PRIMITIVES_BY_NAME
from xcskit.dsl.types import Type

(BITS,) = SINGLE_BIT_STRING
N = Input(Type.INT, name="n")
ONES = make_call("ones", BITS)
LENGTH = make_call("length", BITS)


@xk.primitive
def mirror(bits: str) -> str:
    return bits[::-1]


def make_function(body, name="f", parameters=SINGLE_BIT_STRING, **fields):
    """Return the function of one formula, whose result has the type of `body`."""
    return Function(name, parameters, body.result, make_unconditional_rule(body), **fields)


def make_restricted_inverse():
    """Return `~bits`, with a domain that excludes 3 bits and the strings whose bit 1 is set."""
    domain = (
        Exclusion(make_call("equal", LENGTH, 3), "no example has 3 bits"),
        Exclusion(make_call("value_at", BITS, 1), "bit 1 is 0 in all examples"),
    )
    return make_function(make_call("invert", BITS), "inverse", domain=domain)


def make_keyed_inverse():
    """Return `~b`, for the arguments (n, b) with 2 bits in b."""
    string = Input(Type.BITS, 1, "b")
    return make_function(make_call("invert", string), "keyed", (N, string), widths=(2,))


def make_loop_call(name, step, *arguments):
    """Return a loop over the last argument. `step` is a callee, or the name of a primitive."""
    callee = PRIMITIVES_BY_NAME[step] if isinstance(step, str) else step
    return Call(Loop(name, callee, arguments[-1].result), arguments)


def make_ambiguous_majority(**fields):
    """Return `ones > length / 2` with the alternative `ones > 2`. They agree on 4 bits."""
    body = make_call("greater", ONES, make_call("divide", LENGTH, 2))
    alternative = make_unconditional_rule(make_call("greater", ONES, 2))
    return make_function(body, "majority", rivals=(alternative,), **fields)
