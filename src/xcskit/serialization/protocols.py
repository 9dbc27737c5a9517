"""The interface between the model file and the module that serializes each type of model."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Protocol

import msgspec

from xcskit._utils.model_types import ModelType
from xcskit.exceptions import ModelFileError

if TYPE_CHECKING:
    import gymnasium

    from xcskit.dsl.primitives.base import Primitive


class MissingDependencyError(ModelFileError):
    """The file is valid, but needs a user's primitive, component or environment.

    Its message is a predicate, which `load` prefixes with the file's path.
    """


class ModelCodec(Protocol):
    """The functions of a module that serializes a type of model."""

    def dump_model(self, model: Any) -> msgspec.Struct:
        """Return the stored form of `model`."""

    def get_primitives(self, model: Any) -> Iterable[Primitive]:
        """Return the primitives that `restore_model` needs for `model`."""

    def restore_model(
        self,
        model_type: ModelType,
        raw: msgspec.Raw,
        /,
        *,
        primitives: Iterable[Primitive],
        env: gymnasium.Env[Any, Any] | None,
    ) -> object:
        """Decode and validate a model. Raise ValueError if `raw` is invalid."""
