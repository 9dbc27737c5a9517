"""Primitives, the operations in expression trees, and the decorators that declare them.

A primitive's argument and result types are read from its function's annotations.
"""

import contextlib
import functools
import importlib
import inspect
import itertools
import typing
from annotationlib import Format
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NewType, Protocol, TypedDict, Unpack

from xcskit._jit import kernel
from xcskit.dsl.primitives.codegen import OPERAND_NAMES, define_function, generate_call
from xcskit.dsl.primitives.verilog_signals import Signal
from xcskit.dsl.types import (
    LISTS,
    NO_VALUE,
    Bits,
    Number,
    Pair,
    Type,
    ValueList,
    format_value_briefly,
    from_pair,
    infer_type,
    to_output_pair,
)
from xcskit.exceptions import InputError

MAX_ARITY = 4
BlockList = NewType("BlockList", ValueList)  # the annotation of a list of bit strings
TYPES_BY_ANNOTATION: dict[object, Type] = {
    bool: Type.BOOL,
    int: Type.INT,
    float: Type.REAL,
    Number: Type.REAL,
    str: Type.BITS,
    Bits: Type.BITS,
    list[float]: Type.REALS,
    ValueList: Type.REALS,
    BlockList: Type.BLOCKS,
}
_EDGE_CASES: dict[Type, list[Pair]] = {
    Type.BOOL: [(0, 1), (1, 1)],
    Type.INT: [(0, 1), (1, 1), (-1, 1), (3, 1)],
    Type.REAL: [(0, 1), (1, 1), (-1, 1), (5, 2)],
    Type.BITS: [(0, 0), (0, 1), (1, 1), (5, 4)],
    Type.REALS: [((), 0), (((5, 2), (0, 1)), 2)],
}


class Callee(Protocol):
    """What a tree can call: a primitive, a learned function or a loop."""

    @property
    def name(self) -> str: ...

    @property
    def arguments(self) -> tuple[Type, ...]: ...

    @property
    def result(self) -> Type: ...

    @property
    def cost(self) -> int:
        """The number of operations in one call, or in one iteration of a loop."""

    @property
    def run(self) -> Callable[..., Pair]:
        """Maps one value per argument to a value or an error code."""


@dataclass(frozen=True, eq=False)
class Primitive:
    """An operation of the expression language, either built in or user-defined.

    A built-in primitive also has its implementation in each export format. Those refer to the
    arguments by the parameter names of `function`.

    Attributes:
        name: The name under which it is printed and stored.
        arguments: The type of each argument.
        result: The type of the result.
        function: The implementation, which returns None where it is undefined.
        annotations: The annotation of each argument, which converts a value for `function`.
        template: The format string of an operator, or "" if it prints as a call.
        has_multiplication: Whether it multiplies its arguments, which can overflow compiled code.
        is_commutative: Whether the order of its two arguments is irrelevant.
        is_interpreted: Whether it stays uncompiled although it takes and returns no list.
        python: An expression over `exporters/functions/python_runtime.py`, in which a bit string
            is a str and a number is an int or a Fraction.
        c: Statements over `exporters/functions/c_runtime.h` that return a Value.
        verilog: Maps a `Netlist` and the arguments' signals to the result's signal.
        smt: The operator in SMT-LIB's theory of bit vectors, for strings of equal length.
    """

    name: str
    arguments: tuple[Type, ...]
    result: Type
    function: Callable[..., Any]
    annotations: tuple[Callable[..., object], ...]
    template: str = ""
    has_multiplication: bool = False
    is_commutative: bool = False
    is_interpreted: bool = False
    python: str = ""
    c: str = ""
    verilog: Callable[..., Signal] | None = None
    smt: str = ""

    @property
    def is_built_in(self) -> bool:
        return bool(self.python)

    @property
    def is_compiled(self) -> bool:
        has_lists = any(value_type in LISTS for value_type in (*self.arguments, self.result))
        return self.is_built_in and not has_lists and not self.is_interpreted

    @property
    def cost(self) -> int:
        return 1

    @property
    def parameter_names(self) -> list[str]:
        return [parameter.name for parameter in get_parameters(self.function)]

    @property
    def signature(self) -> str:
        """Its types as text, such as "(bits, int) -> bool". Model files store this text."""
        return f"({', '.join(self.arguments)}) -> {self.result}"

    def __call__(self, *arguments: object) -> Any:
        return self.function(*arguments)

    def __reduce__(self) -> tuple[Callable[[str, str], Primitive], tuple[str, str]]:
        """Pickle by name, as functions do, so that a copy is the same object."""
        return _import_primitive, (self.function.__module__, self.function.__qualname__)

    @functools.cached_property
    def run(self) -> Callable[..., Pair]:
        """Maps one pair per argument to the result's pair. No argument may be an error code."""
        if not self.is_built_in:
            return self._run_user_function
        body = ["zero = 0", *generate_call(self.name, self.arguments, self.result)]
        operand_names = OPERAND_NAMES[: len(self.arguments)]
        return define_function("run", operand_names, body, {self.name: self.function})

    def _run_user_function(self, *pairs: Pair) -> Pair:
        """Call `function` with the annotated Python types, and check the type of its result."""
        arguments: list[object] = []
        try:
            for pair, value_type, annotation in zip(pairs, self.arguments, self.annotations):
                if value_type is Type.INT and pair[1] != 1:
                    return NO_VALUE
                if annotation in (Bits, Number):
                    arguments.append(annotation(*pair))
                else:
                    arguments.append(annotation(from_pair(pair, value_type)))
            result = self.function(*arguments)
        except ArithmeticError, IndexError, ValueError:
            return NO_VALUE
        if result is None or isinstance(result, complex):  # such as the root of a negative number
            return NO_VALUE
        self._check_result_type(result)
        try:
            return result if isinstance(result, Number) else to_output_pair(result)
        except ArithmeticError, ValueError:  # a value outside the type, such as NaN
            return NO_VALUE

    def _check_result_type(self, result: object) -> None:
        with contextlib.suppress(InputError):  # the language has no such type
            result_type = Type.REAL if isinstance(result, Number) else infer_type(result)
            is_boolean = self.result is Type.BOOL and result_type is Type.INT and result in (0, 1)
            if is_boolean or result_type.is_assignable_to(self.result):
                return
        raise InputError(
            f"primitive {self.name} must return {self.result}; got {format_value_briefly(result)}"
        )


class BuiltInTraits(TypedDict, total=False):
    """The attributes of a `Primitive` that its annotations do not determine."""

    template: str
    has_multiplication: bool
    is_commutative: bool
    is_interpreted: bool
    python: str
    c: str
    verilog: Callable[..., Signal]
    smt: str


# By module and name. The module's attribute of that name is the function, which kernels can call.
_built_in_primitives: dict[tuple[str, str], Primitive] = {}


def built_in[F: Callable[..., Any]](
    group: list[Primitive], **traits: Unpack[BuiltInTraits]
) -> Callable[[F], F]:
    """Return a decorator that declares a function of up to three arguments a built-in primitive.

    Args:
        group: The list to which the primitive is appended. Its order determines the opcodes.
        **traits: The primitive's other attributes.
    """

    def register_function(function: F) -> F:
        operation = _make_primitive(function, **traits)
        group.append(operation)
        _built_in_primitives[function.__module__, function.__qualname__] = operation
        return kernel(function) if operation.is_compiled else function

    return register_function


def primitive(function: Callable[..., Any]) -> Primitive:
    """Make a Python function available to `learn`, through `primitives=[...]`.

    >>> @primitive
    ... def mirror(bits: str) -> str:
    ...     return bits[::-1]
    >>> mirror.signature
    '(bits) -> bits'

    Args:
        function: A function of 1 to 4 arguments. Annotate them and the result with bool, int,
            float, list[float], or str for a bit string. It runs as ordinary Python, so its integers
            are exact. Where it is undefined, it should return None or raise ValueError,
            ArithmeticError or IndexError.

    Raises:
        ValueError: If an annotation is missing or unsupported, or a result has the wrong type.
    """
    operation = _make_primitive(function)
    # Calling it on edge cases reports a wrong result type here, rather than during a search.
    edge_cases = [_EDGE_CASES[value_type] for value_type in operation.arguments]
    for pairs in itertools.product(*edge_cases):
        operation.run(*pairs)
    return operation


def validate_primitives(primitives: Iterable[object]) -> tuple[Primitive, ...]:
    """Return a user's `primitives` without duplicates.

    Raises:
        InputError: If an element is not a primitive, or if two have the same name, by which a model
            file refers to them.
    """
    primitives_by_name: dict[str, Primitive] = {}
    for operation in primitives:
        if not isinstance(operation, Primitive):
            raise InputError(
                "`primitives` must be functions decorated with @xcskit.primitive; "
                f"got {format_value_briefly(operation)}"
            )
        if primitives_by_name.setdefault(operation.name, operation) is not operation:
            raise InputError(
                "`primitives` must have unique names; "
                f"got two different primitives named {operation.name!r}"
            )
    return tuple(primitives_by_name.values())


def get_parameters(function: Callable[..., object]) -> list[inspect.Parameter]:
    """Return the parameters of `function`, even if only type checkers import their annotations."""
    signature = inspect.signature(function, annotation_format=Format.FORWARDREF)
    return list(signature.parameters.values())


def resolve_type_alias(hint: object) -> Any:
    """Return the value of `hint` if a `type` statement defined it, or else `hint` itself."""
    while isinstance(hint, typing.TypeAliasType):
        hint = hint.__value__
    return hint


def _make_primitive(function: Callable[..., Any], **traits: Unpack[BuiltInTraits]) -> Primitive:
    name = function.__name__
    hints = typing.get_type_hints(function, format=Format.FORWARDREF)
    parameter_names = [parameter.name for parameter in get_parameters(function)]
    if not 1 <= len(parameter_names) <= MAX_ARITY:
        raise InputError(
            f"primitive {name} must take 1 to {MAX_ARITY} arguments; got {len(parameter_names)}"
        )
    annotations = tuple(_read_annotation(name, hints, parameter) for parameter in parameter_names)
    argument_types = tuple(TYPES_BY_ANNOTATION[annotation] for annotation in annotations)
    result_type = TYPES_BY_ANNOTATION[_read_annotation(name, hints, "return")]
    return Primitive(name, argument_types, result_type, function, annotations, **traits)


def _read_annotation(
    function_name: str, hints: dict[str, object], parameter_name: str
) -> Callable[..., object]:
    """Return a parameter's key in TYPES_BY_ANNOTATION. A union with None is allowed."""
    hint = resolve_type_alias(hints.get(parameter_name))
    members = [hint] if hint in TYPES_BY_ANNOTATION else typing.get_args(hint)
    annotations = [resolve_type_alias(member) for member in members if member is not type(None)]
    if len(annotations) != 1 or annotations[0] not in TYPES_BY_ANNOTATION:
        received = "no annotation" if hint is None else format_value_briefly(hint)
        raise InputError(
            f"annotate {parameter_name!r} of primitive {function_name} as bool, int, float, str "
            f"or list[float]; got {received}"
        )
    return annotations[0]


def _import_primitive(module_name: str, name: str) -> Primitive:
    attribute = getattr(importlib.import_module(module_name), name)
    return _built_in_primitives.get((module_name, name), attribute)
