"""The function sets of the nodes: fuzzy logic operators, or Boolean truth tables."""

import itertools
from abc import abstractmethod
from typing import NamedTuple, Protocol

import numpy as np

from xcskit._jit import component
from xcskit._jit.random import below, uniform
from xcskit._jit.simd import Vector, select_lanes
from xcskit._utils.typing import Array, IntArray, RngState
from xcskit.lcs.dgp.layout import ONE_OFFSET, ZERO_OFFSET, gather_link_values

# Table 1 of Preen and Bull, "Fuzzy Dynamical Genetic Programming in XCSF".
_FUZZY_NAMES = ("max", "product", "min", "sum", "not", "identity")
_FUZZY_FUNCTION_COUNT = len(_FUZZY_NAMES)
_MAX, _PRODUCT, _MIN, _SUM, _NOT, _IDENTITY = range(_FUZZY_FUNCTION_COUNT)


class FunctionSet(Protocol):
    """The functions that a node can compute, each of which is identified by an integer."""

    @property
    def link_indices(self) -> tuple[int, ...]:
        """An entry for each link. A tuple's length is a compile-time constant, so loops unroll."""

    @abstractmethod
    def compute_states(
        self, functions: Vector, cells: Array, sources: IntArray, start: int
    ) -> Vector:
        """Return the next state of one gate in a vector of networks.

        `functions` has the gate's function in each network. The other parameters are those of
        `gather_link_values`.
        """

    @abstractmethod
    def get_state_dtype(self) -> type[np.number]:
        """Return the dtype of a node's state. Not compiled."""

    @abstractmethod
    def sample_state(self, rng: RngState) -> float:
        """Return a uniformly random state."""

    @abstractmethod
    def count_functions(self) -> int:
        """Return the number of functions in the set."""

    @abstractmethod
    def format_function(self, function: int, used_links: list[int]) -> str:
        """Return the name of `function` at a node that has only `used_links`. Not compiled."""

    def mutate_function(self, function: int, rate: float, rng: RngState) -> int:
        """Return a random function with probability `rate`, or else `function`."""
        return below(rng, self.count_functions()) if uniform(rng) < rate else function

    def get_arity(self, function: int) -> int:
        """Return how many of a node's first links `function` reads."""
        return len(self.link_indices)

    def get_neutral_offset(self, function: int) -> int:
        """Return the offset of the constant that an unused link of `function` reads."""
        return ZERO_OFFSET


@component(FunctionSet)
class FuzzyFunctionSet(NamedTuple):
    """Max, product, min, bounded sum, negation and identity, on states in [0, 1]."""

    link_indices: tuple[int, ...]

    def compute_states(
        self, functions: Vector, cells: Array, sources: IntArray, start: int
    ) -> Vector:
        first = gather_link_values(cells, sources, 0, start)
        maximum = minimum = product = total = first
        for link in range(1, len(self.link_indices)):
            value = gather_link_values(cells, sources, link, start)
            maximum = select_lanes(maximum < value, value, maximum)
            minimum = select_lanes(value < minimum, value, minimum)
            product = product * value
            total = total + value
        # Lanes cannot branch, so every function is computed and one is selected. Identity is the
        # maximum, because its other links read 0.
        states = select_lanes(functions == _NOT, 1 - first, maximum)
        states = select_lanes(functions == _MIN, minimum, states)
        states = select_lanes(functions == _PRODUCT, product, states)
        states = select_lanes(functions == _SUM, select_lanes(total < 1, total, 1), states)
        return states + 1 - 1  # rounds tiny states to 0, because subnormal arithmetic is slow

    def get_state_dtype(self) -> type[np.number]:
        return np.float32

    def sample_state(self, rng: RngState) -> float:
        return uniform(rng)

    def count_functions(self) -> int:
        return _FUZZY_FUNCTION_COUNT

    def format_function(self, function: int, used_links: list[int]) -> str:
        return _FUZZY_NAMES[function]

    def get_arity(self, function: int) -> int:
        return 1 if function >= _NOT else len(self.link_indices)

    def get_neutral_offset(self, function: int) -> int:
        return ONE_OFFSET if function in (_PRODUCT, _MIN) else ZERO_OFFSET


@component(FunctionSet)
class BooleanFunctionSet(NamedTuple):
    """A function is a truth table with a bit for each row. Link i is bit i of the row's index."""

    link_indices: tuple[int, ...]

    def compute_states(
        self, functions: Vector, cells: Array, sources: IntArray, start: int
    ) -> Vector:
        rows = gather_link_values(cells, sources, 0, start)
        for link in range(1, len(self.link_indices)):
            rows = rows + gather_link_values(cells, sources, link, start) * (1 << link)
        return functions >> rows & 1

    def get_state_dtype(self) -> type[np.number]:
        return np.uint32

    def sample_state(self, rng: RngState) -> float:
        return below(rng, 2)

    def count_functions(self) -> int:
        row_count = 1 << len(self.link_indices)
        return 1 << row_count

    def format_function(self, function: int, used_links: list[int]) -> str:
        """List the output for each state of `used_links`, counting up from all zeros."""
        outputs = []
        for bits in itertools.product((0, 1), repeat=len(used_links)):
            row = sum(bit << link for bit, link in zip(bits, used_links))
            outputs.append(str(function >> row & 1))
        return "table_" + "".join(outputs)

    def mutate_function(self, function: int, rate: float, rng: RngState) -> int:
        """Flip one random row of the truth table, with probability `rate`."""
        is_mutated = uniform(rng) < rate
        row = below(rng, 1 << len(self.link_indices))
        return function ^ (int(is_mutated) << row)
