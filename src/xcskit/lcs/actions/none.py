"""The action of a system that only predicts, such as XCSF for function approximation."""

from typing import NamedTuple

from xcskit._jit import component
from xcskit._utils.typing import Array, FloatArray, RngState
from xcskit.lcs.protocols import Action


@component(Action)
class NoActions(NamedTuple):
    """Every classifier advocates the same empty action."""

    unused: int = 0  # Numba does not support an empty NamedTuple

    def compute(self, slot: int, x: FloatArray, action: Array) -> bool:
        return True

    def cover(self, slot: int, x: FloatArray, requested_action: int, rng: RngState) -> None:
        pass

    def mutate(self, slot: int, x: FloatArray, rng: RngState) -> None:
        pass

    def copy(self, child: int, parent: int) -> None:
        pass

    def equals(self, first: int, second: int) -> bool:
        return True

    def describe(self, slot: int) -> str:
        return ""
