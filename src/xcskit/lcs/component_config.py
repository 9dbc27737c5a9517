"""`Part`, the base class of the configuration objects that build compiled components."""

from collections.abc import Iterator
from typing import Any, ClassVar

from xcskit.lcs.config import BaseConfig, Task


class Part(BaseConfig, frozen=True, kw_only=True):
    """The settings of one component of a `System`.

    A subclass declares its settings as annotated fields, sets `role` and implements `build`.

    Attributes:
        role: The field of `System` that accepts this part: "condition", "action", "network",
            "prediction", "policy" or "screen".
    """

    role: ClassVar[str] = ""

    def build(self, task: Task, capacity: int) -> Any:
        """Allocate the component.

        Args:
            task: The dimensions of the problem's inputs, actions and payoffs.
            capacity: The number of slots, each of which can hold one macro-classifier.

        Returns:
            A NamedTuple decorated with `@component`, whose slots are all empty.

        Raises:
            ValueError: If the part does not support `task`.
        """
        raise NotImplementedError(f"{type(self).__name__} must implement build(task, capacity)")

    @classmethod
    def kinds(cls) -> Iterator[type[Part]]:
        """Yield every direct or indirect subclass that has been imported."""
        for subclass in cls.__subclasses__():
            yield subclass
            yield from subclass.kinds()
