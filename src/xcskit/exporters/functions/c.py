"""Learned functions as a C11 file, for strings of any length and numbers of up to 125 bits."""

import re
from importlib import resources

from xcskit.dsl.ast import Bit, Callee, Constant, Input, Tree, fold_tree
from xcskit.dsl.function import Function, Rules
from xcskit.dsl.library import Toolbox
from xcskit.dsl.primitives.base import Primitive
from xcskit.dsl.primitives.higher_order import Loop
from xcskit.dsl.primitives.registry import BUILT_IN_PRIMITIVES, PRIMITIVES_BY_NAME
from xcskit.dsl.types import LISTS, Bits, Type
from xcskit.exceptions import InputError
from xcskit.exporters.identifiers import (
    list_required_definitions,
    make_identifiers,
    require_built_in,
)

_ABOUT = """/* Learned with xcskit. Link with -lm. Bit strings are text, such as "0110"; free
   any that is returned. Each function returns XK_OK, or the reason why it has no result. */
"""
_TAKEN = {  # how an argument is declared, and made a Value
    Type.BITS: ("const char *{0}", "literal({0})"),
    Type.BOOL: ("bool {0}", "integer({0})"),
    Type.INT: ("long long {0}", "integer({0})"),
    Type.REAL: ("double {0}", "real({0})"),
    Type.REALS: ("const double *{0}, long {0}count", "reals({0}, {0}count)"),
}
_GIVEN = {
    Type.BITS: ("char **", "give_string"),
    Type.BOOL: ("bool *", "give_truth"),
    Type.INT: ("long long *", "give_integer"),
    Type.REAL: ("double *", "give_real"),
}


def export_c(toolbox: Toolbox) -> str:
    """C has one namespace, so a primitive's name starts with p_, and a user's with f_ or xk_."""
    require_built_in(toolbox)
    if any(f.result in LISTS or Type.BLOCKS in f.arguments for f in toolbox.values()):
        raise InputError("the C export cannot take blocks as an argument, or return a list")
    names = make_identifiers(toolbox)
    writers = [_Writer(each, names) for each in toolbox.values()]
    functions = "\n\n".join(text for each in writers for text in each.definitions())
    library = {f"p_{each.name}": _primitive(each) for each in BUILT_IN_PRIMITIVES}
    runtime = resources.files(__package__).joinpath("c_runtime.h").read_text("ascii")
    heads = "".join(f"{each.head()};\n" for each in writers)
    parts = [
        f"{_ABOUT}#include <stdbool.h>\n\n{heads}",
        runtime,
        *list_required_definitions(library, functions),
    ]
    return "\n".join([*parts, functions]) + "\n"


def _guard(names: list[str], kinds: tuple[Type, ...]) -> str:
    tests = [f"{name}.length < 0" for name in names]
    tests += [f"{name}.bottom != 1" for name, kind in zip(names, kinds) if kind is Type.INT]
    return f"    if ({' || '.join(tests)}) return NONE;"


def _head(name: str, parameters: list[str]) -> str:
    return f"static Value {name}({', '.join(f'Value {each}' for each in parameters)}) {{"


def _primitive(each: Primitive) -> str:
    body = re.sub(
        r"\b(\w+)\(", lambda found: "p_" * (found[1] in PRIMITIVES_BY_NAME) + found[0], each.c
    )
    head = _head(f"p_{each.name}", each.parameters)
    return f"{head}\n{_guard(each.parameters, each.arguments)}\n    {body}\n}}\n"


class _Writer:
    def __init__(self, function: Function, names: dict[str, str]) -> None:
        self.function, self.names, self.name = function, names, names[function.name]
        # With a last underscore, no name is a keyword or a macro.
        given = make_identifiers(each.name for each in function.parameters).values()
        self.parameters = [f"{each}_" for each in given]

    def head(self) -> str:
        typed = zip(self.parameters, self.function.arguments)
        taken = ", ".join(_TAKEN[kind][0].format(name) for name, kind in typed)
        return f"int xk_{self.name}({taken}, {_GIVEN[self.function.result][0]}out)"

    def definitions(self) -> list[str]:
        function, name, listed = self.function, self.name, ", ".join(self.parameters)
        if not function.rivals:
            return [self._rules(f"f_{name}", function.rules), self._public()]
        readings = (function.rules, *function.rivals)
        texts = [self._rules(f"r{n}_{name}", rules) for n, rules in enumerate(readings)]
        lines = [_head(f"f_{name}", self.parameters), f"    Value value = r0_{name}({listed});"]
        lines += [f"    agreed(value, r{n}_{name}({listed}));" for n in range(1, len(readings))]
        return [*texts, "\n".join([*lines, "    return value;", "}"]), self._public()]

    def _public(self) -> str:
        typed = zip(self.parameters, self.function.arguments)
        values = ", ".join(_TAKEN[kind][1].format(name) for name, kind in typed)
        lines = [
            f"{self.head()} {{",
            "if (setjmp(escape)) return finish(failure);",
            f"Value value = f_{self.name}({values});",
            f"if (value.length >= 0) {_GIVEN[self.function.result][1]}(value, out);",
            "return finish(value.length < 0 ? XK_NO_VALUE : XK_OK);",
        ]
        return "\n    ".join(lines) + "\n}"

    def _rules(self, name: str, rules: Rules) -> str:
        lines = [_head(name, self.parameters), _guard(self.parameters, self.function.arguments)]
        if widths := self.function.widths:
            unknown = " && ".join(f"{self.parameters[0]}.length != {each}" for each in widths)
            lines.append(f"    if ({unknown}) return NONE;")
        lines.append("    Value value;")
        for conditions, action in rules:
            tests = [f"{fold_tree(each, self._node)}.top" for each in conditions]
            tests.append(f"(value = {fold_tree(action, self._node)}).length >= 0")
            lines.append(f"    if ({' && '.join(tests)}) return value;")
        return "\n".join([*lines, "    return NONE;", "}"])

    def _node(self, node: Tree, parts: list[str]) -> str:
        match node:
            case Input(_, index):
                return self.parameters[index]
            case Constant(pair, Type.BITS):
                return f'literal("{Bits(*pair)}")'
            case Constant((top, 1)) if abs(top) < 2**63:
                return f"integer({top})"
            case Constant((top, bottom)):
                return f'p_divide(decimal("{top}"), decimal("{bottom}"))'
            case Bit(index):
                return f"p_value_at({self.parameters[0]}, integer({index}))"
        if not isinstance(loop := node.callee, Loop):
            return f"{self._name(node.callee)}({', '.join(parts)})"
        if loop.over is Type.BITS:
            parts[-1] = f"elements({parts[-1]}, {str(loop.takes_truths).lower()})"
        text = f"{loop.name}_over({', '.join([self._name(loop.step), *parts])})"
        return f"joined({text})" if loop.joins else text

    def _name(self, callee: Callee) -> str:
        is_learned = isinstance(callee, Function)
        return f"f_{self.names[callee.name]}" if is_learned else f"p_{callee.name}"
