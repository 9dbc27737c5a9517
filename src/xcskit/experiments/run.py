"""One run of an experiment, and the content hash under which its result is stored."""

import functools
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import CodeType, FunctionType

import gymnasium
from joblib.hashing import NumpyHasher

from xcskit._jit import compute_library_digest, compute_source_digest
from xcskit._utils.code_digest import compute_code_digest

type Row = dict[str, object]  # a row of a tidy table, by column name; its values are JSON scalars


@dataclass(frozen=True)
class Run:
    """A deferred call whose result depends only on its arguments, which include a seed.

    Attributes:
        name: The prefix of the file in which the result is stored.
        function: A module-level function that returns the rows of a tidy table.
        arguments: The keyword arguments of `function`.
        labels: Columns to prepend to each row, such as the system's name and the seed.
        estimated_seconds: A rough estimate of the CPU time.
    """

    name: str
    function: Callable[..., list[Row]]
    arguments: Mapping[str, object]
    labels: Row = field(default_factory=dict)
    estimated_seconds: float = 0.0

    @functools.cached_property
    def key(self) -> str:
        """A name that changes with the arguments and the code, so that no stale result is reused.

        The code is that of the function's module, of xcskit and of external kernels.
        """
        module_source = Path(inspect.getfile(self.function)).read_bytes()
        code = (module_source, compute_library_digest(), compute_source_digest())
        content = (self.function.__name__, self.arguments, code)
        return f"{self.name}-{_CodeHasher().hash(content)}"


class _CodeHasher(NumpyHasher):  # type: ignore[misc]
    """Hashes functions and environment classes by their code, where pickle would use a name."""

    def reducer_override(self, value: object) -> object:
        if isinstance(value, FunctionType):
            content = _describe_function(value)
        elif isinstance(value, CodeType):
            content = [value.co_code, value.co_consts, value.co_names]
        elif isinstance(value, type) and issubclass(value, gymnasium.Env):
            content = _describe_class(value)
        else:
            return NotImplemented
        return tuple, (content,)


def _describe_function(function: FunctionType) -> list[object]:
    """Return a function's code and references, and the objects in its defaults and closure."""
    cell_values = (cell.cell_contents for cell in function.__closure__ or ())
    # A method's class, or the function itself, would make the description recursive.
    captured_values = [
        value for value in cell_values if not isinstance(value, type) and value is not function
    ]
    code_digest = compute_code_digest(function)
    return [function.__code__, function.__defaults__, captured_values, code_digest]


def _describe_class(cls: type) -> list[object]:
    """Return the methods and scalar attributes of a class and its bases, and its module's text."""
    content: list[object] = []
    for base in cls.__mro__:
        members = vars(base).items()
        hashed_types = FunctionType | int | float | str
        content.append({name: value for name, value in members if isinstance(value, hashed_types)})
    # The methods may call other code in their module, which counts unless it is the main script.
    module_path = getattr(inspect.getmodule(cls), "__file__", None)
    if module_path and cls.__module__ != "__main__":
        content.append(Path(module_path).read_bytes())
    return content
