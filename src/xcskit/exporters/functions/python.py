"""Learned functions as a Python file that needs only the standard library."""

import ast
import builtins
import inspect
import keyword
import re

from xcskit.dsl.ast import (
    Bit,
    Callee,
    Constant,
    Input,
    Tree,
    fold_tree,
    iter_callees,
    list_subtrees,
)
from xcskit.dsl.function import Function, Rules, iter_called_functions, spelt
from xcskit.dsl.library import Toolbox
from xcskit.dsl.primitives.base import Primitive
from xcskit.dsl.primitives.higher_order import Loop
from xcskit.dsl.primitives.registry import BUILT_IN_PRIMITIVES
from xcskit.dsl.types import Bits, Type
from xcskit.exporters.functions import python_runtime
from xcskit.exporters.identifiers import (
    list_required_definitions,
    make_identifiers,
    require_built_in,
)

_AS_OPERATORS = ("add", "subtract", "multiply", "greater", "at_least", "equal", "negate", "same")
_STAY_WHOLE = ("add", "subtract", "multiply", "absolute")  # given integers, they give one
_RESERVED = {*keyword.kwlist, *dir(builtins), "math", "itertools", "Fraction", "Any", "Callable"}
_ABOUT = (
    '"""Learned with xcskit. Bit strings are text, such as "0110". No value is a ValueError."""'
)
# Until the end, "@" marks a name of the library's, which gives way to a user's name.
_CHECKS = {
    Type.BITS: "@bit_string({})",
    Type.INT: "@whole({})",
    Type.BOOL: "bool({})",
    Type.REAL: "@exact({})",
    Type.REALS: "list(map(@exact, {}))",
    Type.BLOCKS: "list(map(@bit_string, {}))",
}


def export_python(toolbox: Toolbox) -> str:
    require_built_in(toolbox)
    names = make_identifiers(toolbox, _RESERVED)
    # Functions call each other with exact fractions, and give floats to the user.
    inexact = [name for name, each in toolbox.items() if _has_fractions(each)]
    exact = make_identifiers([f"exact_{names[name]}" for name in inexact], names.values())
    inner = names | dict(zip(inexact, exact.values()))
    functions, taken = [], {*names.values(), *exact.values()}
    own = set(taken)
    for name, function in toolbox.items():
        given = (each.name for each in function.parameters)
        parameters = list(make_identifiers(given, _RESERVED | taken).values())
        own.update(parameters)
        functions.append(_Writer(function, parameters, inner).definition())
        if name in inexact:
            call = f"({', '.join(parameters)})"
            functions.append(f"def {names[name]}{call}:\n    return @plain({inner[name]}{call})")
    return _linked("\n\n\n".join(functions), own)


def _linked(text: str, own: set[str]) -> str:
    """With the helpers and imports that it needs. A helper gives way to the user's `own` names."""
    source = inspect.getsource(python_runtime)
    library = _library(source)
    used = "\n\n\n".join(list_required_definitions(library, " ".join(re.findall(r"@(\w+)", text))))
    for name in own.intersection(library):
        used = re.sub(rf"(?<![\w.]){name}\b", f"_{name}", used)
    text = re.sub(r"@(\w+)", lambda found: "_" * (found[1] in own) + found[1], text)
    lines = (line for line in source.splitlines() if line.startswith(("import ", "from ")))
    imports = [line for line in lines if line.split()[-1] in text + used]
    return "\n\n\n".join(["\n".join([_ABOUT, "", *imports]).strip(), text, used]) + "\n"


def _library(source: str) -> dict[str, str]:
    """The source of each helper and each built-in primitive, by name."""
    nodes = ast.parse(source).body
    helpers = (each for each in nodes if isinstance(each, ast.FunctionDef | ast.ClassDef))
    library = {each.name: ast.get_source_segment(source, each) or "" for each in helpers}
    for each in BUILT_IN_PRIMITIVES:
        typed = zip(each.parameters, each.arguments)
        checks = "".join(f"    {name} = whole({name})\n" for name, k in typed if k is Type.INT)
        head = f"def {each.name}({', '.join(each.parameters)}):"
        library[each.name] = f"{head}\n{checks}    return {each.python}"
    return library


def _has_fractions(function: Function) -> bool:
    """Whether its result may be a Fraction, or a Boolean that stands for a number."""
    trees = [tree for each in function.with_inner_functions() for tree in each.trees]
    nodes = [each for tree in trees for each in list_subtrees(tree)]
    primitives = (
        each
        for tree in trees
        for each in iter_called_functions(tree)
        if isinstance(each, Primitive)
    )
    return function.result in (Type.INT, Type.REAL) and (
        any(each.result is Type.REAL and each.name not in _STAY_WHOLE for each in primitives)
        or any(isinstance(each, Input | Constant) and each.result is Type.REAL for each in nodes)
        or any(isinstance(each, Loop) for tree in trees for each in iter_callees(tree))
    )


class _Writer:
    def __init__(self, function: Function, parameters: list[str], names: dict[str, str]) -> None:
        self.function, self.parameters, self.names = function, parameters, names

    def definition(self) -> str:
        function = self.function
        lines = [f"def {self.names[function.name]}({', '.join(self.parameters)}):"]
        for place, (name, kind) in enumerate(zip(self.parameters, function.arguments)):
            given = ", ".join([name, *map(str, function.widths if place == 0 else ())])
            lines.append(f"    {name} = {_CHECKS[kind].format(given)}")
        if not function.rivals:
            return "\n".join([*lines, f"    return {self._rules(function.rules, '    ')}"])
        lines.append("    return @agreed(")
        for rules in (function.rules, *function.rivals):
            text = ascii(spelt(rules)).replace("@", r"\x40")
            lines.append(f"        ({text}, lambda: {self._rules(rules, ' ' * 8)}),")
        return "\n".join([*lines, "    )"])

    def _rules(self, rules: Rules, indent: str) -> str:
        cases = []
        for conditions, action in rules:
            value = fold_tree(action, self._node)[0]
            if action.result is Type.BOOL and self.function.result is not Type.BOOL:
                value = f"int({value})"
            if len(rules) == 1 and not conditions:
                return value
            test = " and ".join(_operand(fold_tree(each, self._node)) for each in conditions)
            cases.append(f"{indent}    lambda: {value}{f' if {test} else None' * bool(test)},\n")
        return f"@first_rule(\n{''.join(cases)}{indent})"

    def _node(self, node: Tree, parts: list[tuple[str, bool]]) -> tuple[str, bool]:
        """Its code, and whether that needs brackets as an operand."""
        match node:
            case Input(_, index):
                return self.parameters[index], False
            case Constant(pair, Type.BITS):
                return f'"{Bits(*pair)}"', False
            case Constant((top, bottom)):
                return (str(node) if bottom == 1 else f"Fraction({top}, {bottom})"), top < 0
            case Bit(index):
                return f"@value_at({self.parameters[0]}, {index})", False
        callee, texts = node.callee, [text for text, _ in parts]
        if isinstance(callee, Primitive) and callee.name in _AS_OPERATORS:
            return callee.template.format(*map(_operand, parts)), True
        if not isinstance(callee, Loop):
            return f"{self._name(callee)}({', '.join(texts)})", False
        if callee.takes_truths:
            texts[-1] = f"@truths({texts[-1]})"
        loop = f"@{callee.name}_over({', '.join([self._name(callee.step), *texts])})"
        return (f"@joined({loop})" if callee.joins else loop), False

    def _name(self, callee: Callee) -> str:
        return self.names[callee.name] if isinstance(callee, Function) else f"@{callee.name}"


def _operand(part: tuple[str, bool]) -> str:
    return f"({part[0]})" if part[1] else part[0]
