"""The exceptions and warnings that xcskit raises."""

from typing import Any


class InputError(ValueError):
    """An argument, a file or a value in the data is invalid.

    The command line reports it in one line and exits with code 2. A message quotes each parameter
    name in backticks, which the command line replaces with its own option.
    """


class ModelFileError(InputError):
    """A model file is damaged, or cannot be used with this version or these arguments."""


class LearningFailed(Exception):
    """A search ended without a function that passed validation.

    Args:
        message: The cause of the failure, and what to try.
        toolbox: The `Toolbox` of the functions that were learned before the failure.
        accuracy: The fraction of the held-out examples that `candidate` gets right.
        candidate: The most accurate `Function` that was rejected, or None.
    """

    # `Toolbox` and `Function` are defined in a package that imports this module.
    def __init__(
        self, message: str, toolbox: Any = None, accuracy: float = 0.0, candidate: Any = None
    ) -> None:
        super().__init__(message)
        self.toolbox = toolbox
        self.accuracy = accuracy
        self.candidate = candidate


class InputNote(UserWarning):
    """Reports an inference about the input, such as a skipped row or an excluded column."""
