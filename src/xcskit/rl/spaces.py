"""Serializable descriptions of Gymnasium spaces, and conversion of their values to flat rows."""

import math
import reprlib
from typing import Annotated, Any, Literal, Self, cast

import gymnasium
import msgspec
import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from xcskit._utils.text import format_names
from xcskit._utils.typing import Array, FloatArray
from xcskit.exceptions import InputError
from xcskit.rules.policy_runtime import flatten_observation

MAX_SPACE_SIZE = 100_000
_MIN_INFINITE_BOUND = 1e30  # environments often use the largest float32 in place of infinity
_MAX_EXACT_INTEGER = 2**53  # rows are float64, which rounds larger integers
_MAX_FORMATTED_VALUES = 6

type GymEnv = gymnasium.Env[Any, Any]
type SpaceRole = Literal["observation", "action"]
type _DtypeName = Literal[
    "float16", "float32", "float64", "bool", "int8", "int16", "int32", "int64",
    "uint8", "uint16", "uint32", "uint64",
]  # fmt: skip


class SpaceSpec(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The shape and bounds of an observation space or an action space.

    Attributes:
        is_discrete: Whether it consists only of Discrete, MultiDiscrete and MultiBinary spaces.
        shape: Shape of one value. A Tuple or a Dict is flattened to one dimension.
        dtype: NumPy type of one value.
        low: Inclusive lower bound of each flattened element, or None if it is unbounded.
        high: Inclusive upper bound of each flattened element, or None if it is unbounded.
        names: Name of each flattened element of a Tuple or a Dict; empty for other spaces.
    """

    is_discrete: bool
    shape: tuple[Annotated[int, msgspec.Meta(ge=1)], ...]
    dtype: _DtypeName
    low: tuple[float | None, ...]
    high: tuple[float | None, ...]
    names: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        size = math.prod(self.shape)
        _validate_size(size)
        if not size == len(self.low) == len(self.high):
            raise InputError(
                f"a space of shape {self.shape} must have {size} lower and upper bounds; "
                f"got {len(self.low)} and {len(self.high)}"
            )
        low, high = self.get_bounds()
        if not (low <= high).all():
            raise InputError(f"a space must have low <= high; got {self._format_bounds()}")
        if self.is_discrete and not (abs(low) + abs(high) < _MAX_EXACT_INTEGER).all():
            raise InputError(
                f"a discrete space must have |low| + |high| < 2**53; got {self._format_bounds()}"
            )

    @classmethod
    def from_gymnasium(cls, space: gymnasium.Space[Any], role: SpaceRole) -> Self:
        """Describe a Gymnasium `space`. Only the "observation" `role` accepts a Tuple or a Dict.

        Raises:
            InputError: If the type or the size of `space` is not supported.
        """
        if isinstance(space, spaces.Tuple | spaces.Dict) and role == "observation":
            return cls._from_composite(space)
        shape = tuple(map(int, space.shape or ()))
        _validate_size(math.prod(shape))
        low, high = _get_gymnasium_bounds(space, role)
        is_box = isinstance(space, spaces.Box)
        dtype = cast(_DtypeName, str(space.dtype))
        return cls(not is_box, shape, dtype, _encode_bounds(low), _encode_bounds(high))

    @classmethod
    def _from_composite(cls, space: spaces.Tuple[Any] | spaces.Dict) -> Self:
        """Concatenate the subspaces of a Tuple, or those of a Dict in sorted key order."""
        if isinstance(space, spaces.Dict):
            subspaces = [(str(key), space[key]) for key in sorted(space.spaces, key=str)]
        else:
            subspaces = [(f"x{index}", subspace) for index, subspace in enumerate(space.spaces)]
        is_discrete = True
        low: tuple[float | None, ...] = ()
        high: tuple[float | None, ...] = ()
        names: tuple[str, ...] = ()
        for label, subspace in subspaces:
            spec = cls.from_gymnasium(subspace, "observation")
            is_discrete &= spec.is_discrete
            low += spec.low
            high += spec.high
            names += spec._get_prefixed_names(label)
        return cls(
            is_discrete, (len(low),), "int64" if is_discrete else "float64", low, high, names
        )

    @property
    def size(self) -> int:
        """Number of elements in one flattened value."""
        return len(self.low)

    @property
    def is_integer(self) -> bool:
        """Whether the elements are integers, as they are in a Box of an integer type too."""
        return "float" not in self.dtype

    @property
    def is_tuple(self) -> bool:
        """Whether the elements have the names that those of a Tuple space get."""
        return bool(self.names) and self.names[0].startswith("x0")

    def get_bounds(self) -> tuple[FloatArray, FloatArray]:
        """Return `low` and `high` as arrays of shape (size,), with infinity in place of None."""
        low = np.nan_to_num(np.array(self.low, float), nan=-np.inf)
        high = np.nan_to_num(np.array(self.high, float), nan=np.inf)
        return low, high

    def get_input_names(self) -> tuple[str, ...]:
        """Return the default name of each element: from the keys, or x0, x1, ..., or "state"."""
        if self.names:
            return self.names
        if not self.shape:
            return ("state",)
        return tuple(f"x{index}" for index in range(self.size))

    def is_compatible(self, other: SpaceSpec) -> bool:
        """Return whether `other` equals this space, apart from the width of an integer type."""
        if self.is_integer and other.is_integer:
            other = msgspec.structs.replace(other, dtype=self.dtype)
        return self == other

    def to_row(
        self, value: object, role: SpaceRole = "observation", input_names: tuple[str, ...] = ()
    ) -> FloatArray:
        """Flatten and validate one value. As in Gymnasium, a Box's bounds are not enforced.

        Args:
            value: An observation or an action, in the environment's format.
            role: Which of the two it is, for error messages.
            input_names: The user's name of each element, which a mapping may have as its keys.

        Returns:
            Shape (size,).

        Raises:
            InputError: If `value` has another size, is not finite, or is outside a discrete space.
        """
        row = self._flatten_value(value, input_names)
        elements = row.tolist()  # this runs at every step, and short lists are faster than arrays
        if len(elements) != len(self.low):
            raise InputError(
                f"an {role} must have size {self.size}, like its space; got size {len(elements)}"
            )
        if not (math.isfinite(sum(elements)) or np.isfinite(row).all()):
            raise InputError(f"an {role} must be finite; got {reprlib.repr(elements)}")
        if self.is_discrete and not all(
            map(_is_integer_within, elements, self.low, self.high, strict=True)
        ):
            raise self._make_range_error(role, row)
        return row

    def to_rows(self, observations: Any) -> FloatArray:
        """Like `to_row`, for an array of `observations`. The result has shape (row_count, size)."""
        try:
            rows = np.asarray(observations, float)
        except (TypeError, ValueError) as error:
            raise InputError(f"`observations` must be a numeric array: {error}") from None
        if rows.ndim == 0 or rows.size != len(rows) * self.size:
            raise InputError(
                f"`observations` must have shape (row_count, {self.size}); got {rows.shape}"
            )
        rows = rows.reshape(len(rows), self.size)
        if self.is_discrete:
            low, high = self.get_bounds()
            is_valid = (low <= rows) & (rows <= high) & (rows == rows.round())
            if not is_valid.all():
                raise self._make_range_error("observation", rows[is_valid.all(axis=1).argmin()])
        if not np.isfinite(rows).all():
            index = np.isfinite(rows).all(axis=1).argmin()
            row_text = reprlib.repr(rows[index].tolist())
            raise InputError(f"`observations` must be finite; row {index} is {row_text}")
        return rows

    def from_row(self, row: Array) -> int | Array:
        """Convert a `row` of shape (size,) to the environment's format: an int for Discrete."""
        if self.is_discrete and not self.shape:
            return int(row[0])
        return self.cast_values(row).reshape(self.shape)

    def cast_values(self, values: Array) -> Array:
        """Convert `values` to the space's dtype, rounding them if that is an integer type."""
        return (np.rint(values) if self.is_integer else values).astype(self.dtype)

    def __str__(self) -> str:
        space_type = "discrete" if self.is_discrete else self.dtype
        keys = f" and inputs {format_names(self.names)}" if self.names else ""
        return f"a {space_type} space of shape {self.shape} with {self._format_bounds()}{keys}"

    def _get_prefixed_names(self, label: str) -> tuple[str, ...]:
        """Return the names of the elements when this is the subspace `label` of another space."""
        if self.names:
            return tuple(f"{label}.{name}" for name in self.names)
        if self.size == 1:
            return (label,)
        return tuple(f"{label}_{index}" for index in range(self.size))

    def _flatten_value(self, value: object, input_names: tuple[str, ...]) -> FloatArray:
        try:
            if isinstance(value, int | np.ndarray):  # the usual types, for which this is faster
                return np.array(value, float).ravel()
            names = input_names or self.get_input_names()
            return np.array(flatten_observation(value, names, self.names))
        except (TypeError, ValueError) as error:
            raise InputError(str(error)) from None

    def _format_bounds(self) -> str:
        low, high = (_format_values(bounds) for bounds in self.get_bounds())
        return f"bounds from {low} to {high}"

    def _make_range_error(self, role: SpaceRole, row: FloatArray) -> InputError:
        return InputError(
            f"the {role} {reprlib.repr(row.tolist())} is outside the environment's discrete "
            f"space, whose values are integers with {self._format_bounds()}"
        )


def _get_gymnasium_bounds(
    space: gymnasium.Space[Any], role: SpaceRole
) -> tuple[ArrayLike, ArrayLike]:
    """Return the inclusive lower and upper bounds of a space that has no subspaces."""
    if isinstance(space, spaces.Discrete):
        return space.start, space.start + space.n - 1
    if isinstance(space, spaces.Box):
        return space.low, space.high
    if isinstance(space, spaces.MultiBinary):
        return np.zeros(space.shape), np.ones(space.shape)
    if isinstance(space, spaces.MultiDiscrete):
        return space.start, space.start + space.nvec - 1
    requirement = f"env.{role}_space must be Discrete, MultiDiscrete, MultiBinary or Box"
    type_name = type(space).__name__
    if role == "observation":
        raise InputError(f"{requirement}, alone or in a Tuple or a Dict; got {type_name}")
    raise InputError(
        f"{requirement}; got {type_name}. Convert it with gymnasium.wrappers.TransformAction"
    )


def _encode_bounds(bounds: ArrayLike) -> tuple[float | None, ...]:
    """Flatten `bounds`, with None for infinity, which JSON cannot represent."""
    values = np.ravel(bounds).astype(float).tolist()
    return tuple(value if abs(value) < _MIN_INFINITE_BOUND else None for value in values)


def _format_values(values: FloatArray) -> str:
    """Format at most six `values`, as in "[0, 4.8, inf]"."""
    texts = [f"{value:.7g}" for value in values[:_MAX_FORMATTED_VALUES]]
    suffix = ", ..." if len(values) > _MAX_FORMATTED_VALUES else ""
    return f"[{', '.join(texts)}{suffix}]"


def _is_integer_within(value: float, low: Any, high: Any) -> bool:
    """Return whether `value` is an integer in [low, high]. Neither bound may be None."""
    return low <= value <= high and value == int(value)


def _validate_size(size: int) -> None:
    if not 1 <= size <= MAX_SPACE_SIZE:
        raise InputError(f"a space must have 1 to {MAX_SPACE_SIZE:,} elements; got {size:,}")
