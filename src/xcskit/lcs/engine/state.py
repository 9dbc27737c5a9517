"""Traversal of a tree of components: to find one, to save or load its arrays, or to copy it."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Protocol, Self, TypeIs, cast

import numpy as np

from xcskit._jit.random import make_rng_state
from xcskit._utils.text import format_names
from xcskit._utils.typing import Array, RandomState
from xcskit._utils.validation import require_within
from xcskit.exceptions import InputError
from xcskit.lcs.engine.learner import Learner
from xcskit.lcs.protocols import Serializable


class _Component(Protocol):
    """A NamedTuple that is decorated with `@component`."""

    scratch: tuple[str, ...]

    def _asdict(self) -> dict[str, object]: ...

    @classmethod
    def _make(cls, values: Iterable[object]) -> Self: ...


def is_component(value: object) -> TypeIs[_Component]:
    """Return whether `value` is an instance of a class that is decorated with `@component`."""
    return isinstance(value, tuple) and hasattr(value, "scratch")


def _iter_saved_components(root: object, prefix: str = "") -> Iterator[tuple[str, _Component]]:
    """Yield in preorder each component that is not scratch, with the prefix of its arrays' keys."""
    if is_component(root):
        yield prefix, root
        for name, value in _get_saved_fields(root).items():
            yield from _iter_saved_components(value, f"{prefix}{name}.")


def _get_saved_fields(component: _Component) -> dict[str, object]:
    fields = component._asdict()
    return {name: value for name, value in fields.items() if name not in component.scratch}


def find_component[T](learner: Learner, component_type: type[T]) -> T | None:
    """Return the outermost instance of a class or a runtime-checkable protocol, or None."""
    for _, component in _iter_saved_components(learner):
        if isinstance(component, component_type):
            return component
    return None


def require_component[T](learner: Learner, component_type: type[T]) -> T:
    """Like `find_component`, but raise InputError if `learner` has no such component."""
    component = find_component(learner, component_type)
    if component is None:
        raise InputError(f"`system` must have a component of type {component_type.__name__}")
    return component


def get_saved_arrays(root: object) -> dict[str, Array]:
    """Return writable views of all the state that is needed to resume exactly.

    Args:
        root: A component, such as a learner.

    Returns:
        Arrays keyed by their dotted path from `root`. A record or a structured array has one
        entry per field, such as "population.stats.fitness".
    """
    arrays: dict[str, Array] = {}
    for prefix, component in _iter_saved_components(root):
        for name, value in _get_saved_fields(component).items():
            array = value.base if isinstance(value, np.record) else value
            if not isinstance(array, np.ndarray):
                continue
            if array.dtype.names:
                arrays |= {f"{prefix}{name}.{field}": array[field] for field in array.dtype.names}
            else:
                arrays[f"{prefix}{name}"] = array
    return arrays


def load_saved_arrays(root: object, arrays: Mapping[str, Array]) -> None:
    """Copy `arrays`, from `get_saved_arrays`, into a component that was built in the same way.

    Raises:
        InputError: If the keys, shapes or dtypes differ from those of `root`.
    """
    targets = get_saved_arrays(root)
    if missing_keys := targets.keys() - arrays.keys():
        raise InputError(f"saved arrays are missing: {format_names(sorted(missing_keys))}")
    if unexpected_keys := arrays.keys() - targets.keys():
        raise InputError(f"saved arrays are unexpected: {format_names(sorted(unexpected_keys))}")
    for key, target in targets.items():
        source = arrays[key]
        if source.shape != target.shape or source.dtype != target.dtype:
            raise InputError(
                f"array {key!r} must have shape {target.shape} and dtype {target.dtype}; "
                f"got {source.shape} and {source.dtype}"
            )
        target[...] = source


def validate_learner(learner: Learner) -> None:
    """Raise ValueError unless the loaded arrays of `learner` are safe for compiled code."""
    population = learner.population
    population_size = learner.settings.population_size
    require_within(population.totals.numerosity, 0, population_size, "total numerosity")
    slots = population.get_live_slots()
    for _, component in _iter_saved_components(learner):
        if isinstance(component, Serializable):
            component.check(slots)


def copy_scratch_state[T](root: T, copy_all: bool = False) -> T:
    """Return a copy of a component that has its own scratch arrays and shares all other arrays.

    Args:
        root: A component.
        copy_all: Whether to copy the arrays that are not scratch too.
    """
    component = cast(_Component, root)
    values = [
        _copy_field(value, is_scratch=copy_all or name in component.scratch)
        for name, value in component._asdict().items()
    ]
    return cast(T, component._make(values))


def _copy_field(value: object, is_scratch: bool) -> object:
    if is_component(value):
        return copy_scratch_state(value, copy_all=is_scratch)
    if is_scratch and isinstance(value, np.record):
        return np.array([value], value.dtype)[0]
    if is_scratch and isinstance(value, np.ndarray):
        return value.copy()
    return value


def make_inference_copy(learner: Learner, random_state: RandomState = 0) -> Learner:
    """Return a copy whose greedy decisions leave `learner` unchanged.

    It shares the classifiers, and has its own scratch arrays and a random state seeded from
    `random_state`.
    """
    return copy_scratch_state(learner)._replace(rng=make_rng_state(random_state))
