"""The structures that compiled code receives by pointer: components and records.

A component is an immutable NamedTuple of arrays, with compiled methods. A record is a mutable C
struct of scalars.
"""

import functools
import hashlib
import inspect
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, Self, cast

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.base import BaseContext
from numba.core.imputils import impl_ret_borrowed
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_getattr_generic,
    models,
    overload_method,
    register_model,
    typeof_impl,
    unbox,
)

from xcskit._jit.cache import has_external_component
from xcskit._jit.decorators import register_kernel
from xcskit._jit.sources import is_external
from xcskit._utils.typing import Array

_MANGLED_DIGEST_LENGTH = 12


class ComponentType(types.Type):
    """The Numba type of a component: a pointer to a struct of its fields.

    As a tuple, a learner would be hundreds of arguments to every call, which is slow to compile.
    Each component class has a subclass of this type, on which its methods are registered.

    Args:
        component_class: The NamedTuple class.
        field_types: The Numba type of each of its fields, in order.
    """

    def __init__(
        self, component_class: type[NamedTuple], field_types: tuple[types.Type, ...]
    ) -> None:
        self.component_class = component_class
        self.field_types = field_types
        self.types_by_field = dict(zip(component_class._fields, field_types))
        super().__init__(f"{component_class.__name__}({', '.join(map(str, field_types))})")

    @property
    def has_external_code(self) -> bool:
        """Whether this component, or one nested in it, is defined outside xcskit."""
        return is_external(self.component_class) or has_external_component(self.field_types)

    @property
    def mangling_args(self) -> tuple[str, tuple[()]]:
        """A short name for Numba's symbols, since the full name lists every nested field."""
        digest = hashlib.sha256(self.name.encode()).hexdigest()
        return self.component_class.__name__ + digest[:_MANGLED_DIGEST_LENGTH], ()

    def __reduce__(self) -> tuple[object, ...]:
        # The subclasses are created at run time, so pickle cannot import them.
        return _make_component_type, (self.component_class.__name__, self.field_types)

    def make_llvm_struct(self, context: BaseContext) -> ir.LiteralStructType:
        """Return the LLVM type of the struct that the pointer refers to."""
        return ir.LiteralStructType(list(map(context.get_value_type, self.field_types)))


_type_factories: dict[str, Callable[[tuple[types.Type, ...]], ComponentType]] = {}  # by class name


def component[C: type](role: type | None = None, scratch: str = "") -> Callable[[C], C]:
    """Return a class decorator that lets compiled code use a NamedTuple and call its methods.

    Args:
        role: The protocol that the class implements, such as `Condition`. The class receives the
            protocol's default methods.
        scratch: The space-separated names of the fields that are not saved with a model: settings
            and working buffers. Each thread that predicts gets a private copy of them.

    Raises:
        TypeError: If the class lacks an abstract method of `role`, or if another component has the
            same class name.
    """

    def decorate_class(component_class: C) -> C:
        name = component_class.__name__
        # Numba's dispatcher distinguishes tuple classes by name alone.
        if name in _type_factories:
            raise TypeError(
                f"a component named {name} exists already; component class names must be unique"
            )
        if role is not None:
            _add_default_methods(component_class, role)
        component_class.scratch = tuple(scratch.split())  # type: ignore[attr-defined]
        _register_component(component_class)
        return component_class

    return decorate_class


def _add_default_methods(component_class: type, protocol: type) -> None:
    """Copy the methods that the class lacks from `protocol`, which a NamedTuple cannot inherit."""
    for name, method in _iter_public_methods(protocol):
        if name in vars(component_class):
            continue
        if getattr(method, "__isabstractmethod__", False):
            raise TypeError(
                f"{component_class.__name__} does not implement {protocol.__name__}: "
                f"it lacks the method {name}()"
            )
        setattr(component_class, name, method)


def _register_component(component_class: type) -> None:
    """Create the Numba type of a component class, and register its methods as kernels."""
    type_class = type(component_class.__name__, (ComponentType,), {})
    make_type = functools.partial(type_class, component_class)
    _type_factories[component_class.__name__] = make_type
    register_model(type_class)(models.OpaqueModel)

    def infer_type(instance: tuple[object, ...], context: object) -> ComponentType:
        return make_type(tuple(typeof_impl(field, context) for field in instance))

    typeof_impl.register(component_class)(infer_type)
    for name, method in _iter_public_methods(component_class):
        register_kernel(method, functools.partial(overload_method, type_class, name))


def _make_component_type(class_name: str, field_types: tuple[types.Type, ...]) -> ComponentType:
    return _type_factories[class_name](field_types)


def _iter_public_methods(cls: type) -> Iterator[tuple[str, Callable[..., object]]]:
    for name, method in inspect.getmembers(cls, inspect.isfunction):
        if not name.startswith("_"):
            yield name, method


@infer_getattr
class _FieldTemplate(AttributeTemplate):  # type: ignore[misc]
    """Infers the type of `component.field`."""

    key = ComponentType

    def generic_resolve(self, component_type: ComponentType, name: str) -> types.Type | None:
        return component_type.types_by_field.get(name)


@lower_getattr_generic(ComponentType)  # type: ignore[untyped-decorator]
def _emit_field_load(
    context: BaseContext,
    builder: ir.IRBuilder,
    component_type: ComponentType,
    pointer: ir.Value,
    name: str,
) -> ir.Value:
    """Emit the code of `component.field`."""
    struct = builder.bitcast(pointer, component_type.make_llvm_struct(context).as_pointer())
    field_index = list(component_type.types_by_field).index(name)
    value = builder.load(cgutils.gep_inbounds(builder, struct, 0, field_index))
    # Fields are never reassigned, so LLVM may hoist the load out of a loop.
    value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return impl_ret_borrowed(context, builder, component_type.types_by_field[name], value)


@unbox(ComponentType)  # type: ignore[untyped-decorator]
def _emit_unboxing(
    component_type: ComponentType, python_tuple: ir.Value, unboxer: Any
) -> NativeValue:
    """Emit the code that converts a Python component to a struct on the stack."""
    builder = unboxer.builder
    context = unboxer.context
    struct = cgutils.alloca_once(builder, component_type.make_llvm_struct(context))
    native_fields = []
    has_failed = cgutils.false_bit
    for index, field_type in enumerate(component_type.field_types):
        native_field = unboxer.unbox(field_type, unboxer.pyapi.tuple_getitem(python_tuple, index))
        native_fields.append(native_field)
        builder.store(native_field.value, cgutils.gep_inbounds(builder, struct, 0, index))
        has_failed = builder.or_(has_failed, native_field.is_error)

    def emit_cleanup() -> None:
        for field_type, native_field in zip(component_type.field_types, native_fields):
            if context.enable_nrt:  # an opaque pointer does not release its fields' references
                context.nrt.decref(builder, field_type, native_field.value)
            if native_field.cleanup:
                native_field.cleanup()

    return NativeValue(_emit_memory_barrier(builder, struct), has_failed, emit_cleanup)


def _emit_memory_barrier(builder: ir.IRBuilder, pointer: ir.Value) -> ir.Value:
    """Pass `pointer` through empty assembly, so that no invariant load moves above a store."""
    function_type = ir.FunctionType(cgutils.voidptr_t, [cgutils.voidptr_t])
    opaque_pointer = builder.bitcast(pointer, cgutils.voidptr_t)
    return builder.asm(function_type, "", "=r,0,~{memory}", [opaque_pointer], side_effect=True)


class PythonAttachment(tuple[()]):
    """A component's field that holds a Python object, as `value`, for its uncompiled methods.

    Compiled code sees an empty tuple.
    """

    value: Any

    @classmethod
    def from_value(cls, value: object) -> Self:
        """Return an attachment that holds `value`."""
        attachment = cls()
        attachment.value = value
        return attachment


typeof_impl.register(PythonAttachment)(lambda attachment, context: typeof_impl((), context))


class Record:
    """The base class of C structs, whose fields are declared by annotations.

    A subclass is never instantiated: its records are NumPy records, which compiled code receives by
    pointer and can modify.

    >>> class Counter(Record):
    ...     total: int
    ...     mean: float
    >>> Counter.from_fields(total=3).tolist()
    (3, 0.0)
    """

    @classmethod
    @functools.cache
    def get_dtype(cls) -> np.dtype[np.void]:
        """Return the structured dtype, with the alignment of a C struct."""
        fields = list(inspect.get_annotations(cls).items())
        return np.dtype((np.record, np.dtype(fields, align=True)))

    @classmethod
    def make_array(cls, row_count: int) -> Array:
        """Return zeroed records, shape (row_count,)."""
        return np.zeros(row_count, cls.get_dtype())

    @classmethod
    def from_fields(cls, **values: object) -> Self:
        """Return one record with the fields in `values`. Its other fields are zero."""
        records = cls.make_array(1)
        for name, value in values.items():
            records[name] = value
        return cast(Self, records[0])
