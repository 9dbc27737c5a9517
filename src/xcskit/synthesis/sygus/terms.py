"""Parsing of SMT-LIB sorts and terms. All bit vectors of one task have the same width."""

import functools
import re
from collections.abc import Callable, Mapping, Sequence

from xcskit.dsl.ast import Call, Constant, Tree, count_nodes, make_call
from xcskit.dsl.clauses import make_unconditional_rule
from xcskit.dsl.function import Function, FunctionMetadata
from xcskit.dsl.parameters import MAX_ARGUMENTS, Parameters, make_parameters
from xcskit.dsl.primitives.base import Callee
from xcskit.dsl.primitives.registry import BUILT_IN_PRIMITIVES
from xcskit.dsl.types import Type
from xcskit.exceptions import InputError
from xcskit.io.s_expression import Expression, format_expression, parse_expressions
from xcskit.synthesis.bitvector.kernels import MAX_WIDTH

type HoleFactory = Callable[[str], Tree | None]

WORD_SORT = "W"  # the task's bit-vector sort, in the built-in definitions and the default grammar
_MAX_NODES = 2000  # per term, since nested `let` bindings can double its size at each level
_MAX_WIDTH_DIGITS = 9
_MAX_CHAINED_OPERANDS = 19
_LITERAL = re.compile(r"#(?:x(?P<hexadecimal>[0-9a-fA-F]+)|b(?P<binary>[01]+))")
_INDEXED_LITERAL = re.compile(r"bv\d{1,20} \d{1,9}")  # as in (_ bv5 8)
_LEFT_ASSOCIATIVE_OPERATORS = ("bvand", "bvor", "bvxor", "bvadd", "bvmul", "and", "or")
_PRIMITIVES_BY_OPERATOR = {
    primitive.smt: primitive
    for primitive in BUILT_IN_PRIMITIVES
    if primitive.smt not in ("", "concat")
}
# The SMT-LIB operators that have no primitive. `=` and `ite` have one only for bit vectors.
_DERIVED_OPERATORS = parse_expressions("""
(bvnand ((s W) (t W)) W (bvnot (bvand s t)))
(bvnor ((s W) (t W)) W (bvnot (bvor s t)))
(bvxnor ((s W) (t W)) W (bvnot (bvxor s t)))
(bvugt ((s W) (t W)) Bool (bvult t s))
(bvule ((s W) (t W)) Bool (not (bvult t s)))
(bvuge ((s W) (t W)) Bool (not (bvult s t)))
(bvslt ((s W) (t W)) Bool (bvult (bvxor s SIGN) (bvxor t SIGN)))
(bvsgt ((s W) (t W)) Bool (bvslt t s))
(bvsle ((s W) (t W)) Bool (not (bvslt t s)))
(bvsge ((s W) (t W)) Bool (not (bvslt s t)))
(distinct ((s W) (t W)) Bool (not (= s t)))
(bvredor ((s W)) Bool (not (= s ZERO)))
(bvabs ((s W)) W (ite (bvult s SIGN) s (bvneg s)))
(bvsdiv ((s W) (t W)) W
    (let ((q (bvudiv (bvabs s) (bvabs t)))) (ite (bvult (bvxor s t) SIGN) q (bvneg q))))
(bvsrem ((s W) (t W)) W (let ((r (bvurem (bvabs s) (bvabs t)))) (ite (bvult s SIGN) r (bvneg r))))
(bvsmod ((s W) (t W)) W
    (let ((r (bvsrem s t))) (ite (or (= r ZERO) (bvult (bvxor s t) SIGN)) r (bvadd r t))))
(=> ((p Bool) (q Bool)) Bool (or (not p) q))
(xor ((p Bool) (q Bool)) Bool (and (or p q) (not (and p q))))
(= ((p Bool) (q Bool)) Bool (not (xor p q)))
(ite ((p Bool) (q Bool) (r Bool)) Bool (or (and p q) (and (not p) r)))
""")


class TermParser:
    """Parses the terms of one task, and keeps its width, sorts and definitions.

    Every method raises InputError for a malformed or unsupported expression.
    """

    def __init__(self) -> None:
        self._width = 0
        self._sorts = {"Bool": Type.BOOL}
        self._macros: dict[str, Function] = {}
        self._constants: dict[str, Tree] = {}
        self._derived_functions: dict[str, Function] = {}
        self._node_count = 0  # of the term being parsed

    @property
    def width(self) -> int:
        """The width of the task's bit vectors, or 0 until a sort or a literal has declared it."""
        return self._width

    def define_sort(self, name: str, sort_type: Type) -> None:
        self._sorts[name] = sort_type

    def define_function(
        self, name: str, declarations: Expression, sort: Expression, body: Expression
    ) -> None:
        """Record a `define-fun`, which is a constant if it has no parameter `declarations`."""
        if name in self._macros or name in self._constants or name in _PRIMITIVES_BY_OPERATOR:
            raise InputError(f"{format_expression(name)} is already defined")
        if declarations:
            self._macros[name] = self._parse_function(name, declarations, sort, body, {})
        else:
            self._constants[name] = self.parse_term(body, self.parse_sort(sort), {})

    def parse_sort(self, sort: Expression) -> Type:
        match sort:
            case ("_", "BitVec", str(width)) | ("BitVec", str(width)) if width.isdecimal():
                self._record_width(int(width[:_MAX_WIDTH_DIGITS]))
                return Type.BITS
            case str() if sort in self._sorts:
                return self._sorts[sort]
        raise InputError(f"a sort must be Bool or a bit vector; got {format_expression(sort)}")

    def parse_parameters(self, declarations: Expression) -> Parameters:
        """Parse a list of `(name sort)` pairs."""
        pairs = [pair for pair in declarations if isinstance(pair, tuple) and len(pair) == 2]
        names = [name for name, _ in pairs if isinstance(name, str)]
        is_list = not isinstance(declarations, str) and len(set(names)) == len(declarations)
        if not is_list or len(names) > MAX_ARGUMENTS:
            raise InputError(
                f"parameters must be a list of at most {MAX_ARGUMENTS} (name sort) pairs with "
                f"distinct names; got {format_expression(declarations)}"
            )
        return make_parameters(names, [self.parse_sort(sort) for _, sort in pairs])

    def parse_term(
        self,
        expression: Expression,
        expected_type: Type,
        variables: Mapping[str, Tree],
        make_hole: HoleFactory = lambda name: None,
    ) -> Tree:
        """Parse `expression` as a term of `expected_type`.

        Args:
            expression: The term.
            expected_type: `Type.BITS` or `Type.BOOL`.
            variables: The tree of each name in scope.
            make_hole: Called with each name from left to right. It returns a hole for a
                nonterminal, and None for any other name.
        """
        self._node_count = 0
        tree = self._parse_subterm(expression, variables, make_hole)
        if tree.result is not expected_type:
            raise InputError(
                f"{format_expression(expression)} must have the sort "
                f"{_format_sorts([expected_type])}; got {_format_sorts([tree.result])}"
            )
        return tree

    def make_word(self, value: int) -> Constant:
        """Return the bit-vector constant of `value` modulo `2 ** width`."""
        return Constant((value % 2**self._width, self._width), Type.BITS)

    def _record_width(self, width: int) -> None:
        if not 0 < width <= MAX_WIDTH:
            raise InputError(f"a bit vector must have 1 to {MAX_WIDTH} bits; got {width}")
        if self._width not in (0, width):
            raise InputError(
                f"all bit vectors must have one width; got {self._width} and {width} bits"
            )
        self._width = width

    def _parse_function(
        self,
        name: str,
        declarations: Expression,
        sort: Expression,
        body: Expression,
        constants: dict[str, Tree],
    ) -> Function:
        parameters = self.parse_parameters(declarations)
        result_type = self.parse_sort(sort)
        variables = constants | {parameter.name: parameter for parameter in parameters}
        rules = make_unconditional_rule(self.parse_term(body, result_type, variables))
        return Function(name, parameters, result_type, rules, FunctionMetadata(is_predefined=True))

    def _parse_subterm(
        self, expression: Expression, variables: Mapping[str, Tree], make_hole: HoleFactory
    ) -> Tree:
        if (literal := self._parse_literal(expression)) is not None:
            return literal
        match expression:
            case str(name):
                if tree := make_hole(name) or variables.get(name) or self._constants.get(name):
                    self._count_nodes(tree)
                    return tree
            case ("let", tuple(bindings), body) if all(map(_is_binding, bindings)):
                bound_variables = {
                    str(binding[0]): self._parse_subterm(binding[-1], variables, make_hole)
                    for binding in bindings
                }
                return self._parse_subterm(body, {**variables, **bound_variables}, make_hole)
            case (str(operator), *operands) if operands:
                trees = [self._parse_subterm(operand, variables, make_hole) for operand in operands]
                is_chain = 2 < len(trees) <= _MAX_CHAINED_OPERANDS
                if is_chain and operator in _LEFT_ASSOCIATIVE_OPERATORS:
                    apply = functools.partial(self._apply_operator, operator)
                    return functools.reduce(apply, trees)
                return self._apply_operator(operator, *trees)
            case (("_", str(operator), *_), *_):
                raise InputError(
                    f"the indexed operator {format_expression(operator)} is not supported"
                )
        raise InputError(
            f"{format_expression(expression)} is not a constant, a parameter or a bit-vector term"
        )

    def _parse_literal(self, expression: Expression) -> Constant | None:
        match expression:
            case "true" | "false":
                return Constant.from_value(expression == "true")
            case str() if literal := _LITERAL.fullmatch(expression):
                digits = literal["hexadecimal"] or literal["binary"]
                bits_per_digit = 4 if literal["hexadecimal"] else 1
                self._record_width(bits_per_digit * len(digits))
                return self.make_word(int(digits, 2**bits_per_digit))
            case ("_", str(value), str(width)) if _INDEXED_LITERAL.fullmatch(f"{value} {width}"):
                self._record_width(int(width))
                return self.make_word(int(value.removeprefix("bv")))
        return None

    def _count_nodes(self, tree: Tree) -> None:
        """Add the nodes of a variable's `tree` to the current term's, and enforce their limit."""
        self._node_count += count_nodes(tree)
        if self._node_count > _MAX_NODES:
            raise InputError(f"a term expands to more than the limit of {_MAX_NODES:,} nodes")

    def _apply_operator(self, operator: str, *operands: Tree) -> Tree:
        callee: Callee | None = self._macros.get(operator) or _PRIMITIVES_BY_OPERATOR.get(operator)
        is_boolean_overload = operator in ("=", "ite") and operands[-1].result is Type.BOOL
        if callee is None or is_boolean_overload:
            callee = self._get_derived_function(operator)
        # SMT-LIB shifts by a bit vector, where the primitives take an integer.
        expected_types = [
            Type.BITS if argument_type is Type.INT else argument_type
            for argument_type in callee.arguments
        ]
        actual_types = [operand.result for operand in operands]
        if actual_types != expected_types:
            raise InputError(
                f"{format_expression(operator)} takes operands of the sorts "
                f"({_format_sorts(expected_types)}); got ({_format_sorts(actual_types)})"
            )
        arguments = (
            _convert_to_integer(operand) if argument_type is Type.INT else operand
            for operand, argument_type in zip(operands, callee.arguments)
        )
        return Call(callee, tuple(arguments))

    def _get_derived_function(self, operator: str) -> Function:
        """Return an operator of `_DERIVED_OPERATORS` at the task's width, parsed on first use."""
        if operator in self._derived_functions:
            return self._derived_functions[operator]
        definitions = [definition for definition in _DERIVED_OPERATORS if definition[0] == operator]
        if not (definitions and self._width):
            raise InputError(
                f"the operator {format_expression(operator)} is undefined or not supported"
            )
        # A separate parser, so that the task's definitions cannot shadow the built-in ones.
        parser = TermParser()
        parser._width = self._width
        parser._derived_functions = self._derived_functions
        parser.define_sort(WORD_SORT, Type.BITS)
        constants: dict[str, Tree] = {
            "ZERO": self.make_word(0),
            "SIGN": self.make_word(2 ** (self._width - 1)),
        }
        _, declarations, sort, body = list(definitions[0])
        function = parser._parse_function(operator, declarations, sort, body, constants)
        self._derived_functions[operator] = function
        return function


def _is_binding(expression: Expression) -> bool:
    """Return whether it has the form `(name term)`, or `(name sort term)` as in SyGuS 1."""
    return isinstance(expression, tuple) and len(expression) > 1


def _convert_to_integer(word: Tree) -> Tree:
    if isinstance(word, Constant):
        return Constant.from_value(word.pair[0])
    return make_call("to_int", word)


def _format_sorts(types: Sequence[Type]) -> str:
    """Join the SMT-LIB names of the first few `types`."""
    names = ["Bool" if value_type is Type.BOOL else "BitVec" for value_type in types]
    return " ".join(names if len(names) <= MAX_ARGUMENTS else [*names[:MAX_ARGUMENTS], "..."])
