"""Mazes: navigation to food on a toroidal grid, observing only the eight neighboring cells.

An episode starts in a random empty cell, and ends with `PAYOFF` on reaching food. A move into an
obstacle leaves the position unchanged.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from xcskit._jit import component
from xcskit._jit.arrays import copy_into
from xcskit._jit.random import below
from xcskit._utils.typing import Array, BoolArray, FloatArray, IntArray, RngState
from xcskit.envs.constants import PAYOFF
from xcskit.io.maze import EMPTY, FOODS, OBSTACLES
from xcskit.lcs.protocols import RUNNING, TERMINATED, CompiledEnvironment

# The row and column offsets of each action, and of each observed cell, clockwise from north.
MOVES = ((-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1))
# Wilson's sensor codes. The last bit is observed only in a maze that contains Q or G.
_SENSOR_CODES = {EMPTY: (0, 0, 0), "O": (0, 1, 0), "Q": (0, 1, 1), "F": (1, 1, 0), "G": (1, 1, 1)}


@component(CompiledEnvironment)
class CompiledMaze(NamedTuple):
    """A maze as lookup tables over its cells, which are numbered in row-major order."""

    observations: IntArray  # shape (cell_count, 16 or 24); the sensor codes of the neighbors
    next_cells: IntArray  # shape (cell_count, len(MOVES))
    is_food: BoolArray  # shape (cell_count,)
    start_cells: IntArray  # the empty cells
    current_cell: IntArray  # shape (1,)
    rng: RngState

    @classmethod
    def from_rows(cls, rows: Sequence[str]) -> Self:
        """Build the tables for the `rows` of symbols that `parse_maze` returns."""
        grid = np.array([list(row) for row in rows])
        symbols = grid.ravel()
        neighbors = _find_neighbors(*grid.shape)
        sensor_codes = np.array([_SENSOR_CODES[symbol] for symbol in symbols], np.int8)
        if not sensor_codes[:, -1].any():
            sensor_codes = sensor_codes[:, :-1]
        is_blocked = np.isin(symbols, list(OBSTACLES))[neighbors]
        cells = np.arange(grid.size)
        return cls(
            observations=sensor_codes[neighbors].reshape(grid.size, -1).copy(),
            next_cells=np.where(is_blocked, cells[:, np.newaxis], neighbors),
            is_food=np.isin(symbols, list(FOODS)),
            start_cells=np.flatnonzero(symbols == EMPTY),
            current_cell=np.zeros(1, np.int64),
            rng=np.zeros(1, np.uint64),
        )

    def reset(self, seed: int) -> None:
        self.rng[0] = seed
        self.current_cell[0] = self.start_cells[below(self.rng, len(self.start_cells))]

    def observe(self, observation: Array) -> int:
        copy_into(observation, self.observations[self.current_cell[0]])
        return self.observations.shape[1]

    def step(self, action: FloatArray, reward: FloatArray) -> int:
        cell = self.next_cells[self.current_cell[0], int(action[0])]
        self.current_cell[0] = cell
        reward[0] = PAYOFF if self.is_food[cell] else 0.0
        return TERMINATED if self.is_food[cell] else RUNNING

    def compute_shortest_path_lengths(self) -> FloatArray:
        """Return the fewest steps to food from each start cell, or infinity if there is no path.

        This is the optimum under full observability, found by value iteration. Never compiled.
        """
        distances = np.where(self.is_food, 0, np.inf)
        while True:
            next_distances = np.minimum(distances, 1 + distances[self.next_cells].min(axis=1))
            if np.array_equal(next_distances, distances):
                return distances[self.start_cells]
            distances = next_distances


def _find_neighbors(row_count: int, column_count: int) -> IntArray:
    """Return the cell at each offset in `MOVES` from every cell, shape (cell_count, len(MOVES))."""
    cells = np.arange(row_count * column_count).reshape(row_count, column_count)
    shifted_grids = [np.roll(cells, (-down, -right), axis=(0, 1)) for down, right in MOVES]
    return np.stack([grid.ravel() for grid in shifted_grids], axis=1)
