"""Bottom-up enumeration of a bit-vector grammar, pruned by observational equivalence."""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from xcskit._utils.typing import IntArray
from xcskit.dsl.ast import Tree
from xcskit.synthesis.bitvector import kernels
from xcskit.synthesis.bitvector.grammar import MAX_HOLES, CompiledProduction, Grammar, fill_holes
from xcskit.synthesis.bitvector.kernels import WordArray, WordTable
from xcskit.synthesis.budget import StepBudget

type RowRange = tuple[int, int]  # a start row and an exclusive stop row

STEPS_PER_EVALUATION = 8  # an evaluation computes one row
_BATCH_SIZE = 500_000  # evaluations between two budget charges
_VALUES_PER_STEP = 4  # when stored programs are evaluated on other examples
_MAX_FULLY_HASHED_WIDTH = 48  # with products; wider words hash only their low bits
_UNUSED_HOLE: RowRange = (0, 1)
_EMPTY_RANGE: RowRange = (0, 0)


class BitVectorBank:
    """The programs of a grammar in order of size. A program is identified by its row.

    Args:
        grammar: The grammar to enumerate.
        fixed_rows: `BitVectorProblem.fixed_rows`, restricted to the examples to use as columns.
        capacity: The maximum number of programs.
        budget: The budget to charge.
        include_conditions: Whether to enumerate the conditions of the grammar's conditionals too.

    Attributes:
        table: The values and back-pointers. Its first `fixed_row_count` rows are not programs.
        row_ranges: The rows of the programs, by symbol and size.
        max_size: The size up to which programs have been enumerated.
    """

    def __init__(
        self,
        grammar: Grammar,
        fixed_rows: WordArray,
        capacity: int,
        budget: StepBudget,
        include_conditions: bool = False,
    ) -> None:
        self._budget = budget
        self._productions = list(grammar.term_productions)
        if include_conditions:
            self._productions += grammar.condition_productions
        # Undoing a product determines only the low bits, so the hash must not use the others.
        has_products = any(inverse.opcode == kernels.MUL for inverse in grammar.iter_inverses())
        is_wide = fixed_rows[kernels.WIDTH_ROW].min() > _MAX_FULLY_HASHED_WIDTH
        hashed_bits = kernels.MIN_DETERMINED_BITS if has_products and is_wide else kernels.MAX_WIDTH
        self.fixed_row_count = len(fixed_rows)
        self.table = WordTable.from_initial_rows(
            fixed_rows, capacity + len(fixed_rows), hashed_bits
        )
        self.row_ranges: dict[tuple[int, int], RowRange] = {}
        self.max_size = 0

    @property
    def row_count(self) -> int:
        return int(self.table.header.row_count)

    @property
    def is_full(self) -> bool:
        return self.row_count == len(self.table.values) - 1

    def count_next_evaluations(self) -> int:
        """Return the number of argument combinations that the next size has."""
        return sum(
            count_combinations(ranges)
            for production in self._productions
            for ranges in self._iter_argument_ranges(production, self.max_size + 1)
        )

    def enumerate_next_size(self) -> None:
        """Store the programs of size `max_size + 1`, until the bank is full."""
        self.max_size += 1
        for symbol in sorted({compiled.production.symbol for compiled in self._productions}):
            start = self.row_count
            for index, compiled in enumerate(self._productions):
                if compiled.production.symbol == symbol:
                    self._apply_production(index)
            self.row_ranges[symbol, self.max_size] = (start, self.row_count)

    def list_programs(self, symbol: int) -> IntArray:
        """Return the rows of the programs of `symbol`, smallest first."""
        rows = [
            np.arange(*row_range)
            for (range_symbol, _), row_range in self.row_ranges.items()
            if range_symbol == symbol
        ]
        return np.concatenate(rows) if rows else np.zeros(0, int)

    def get_program_sizes(self) -> IntArray:
        """Return the size of the program in each row, shape (row_count,)."""
        sizes = np.zeros(self.row_count, int)
        for (_, size), (start, stop) in self.row_ranges.items():
            sizes[start:stop] = size
        return sizes

    def get_symbol(self, row: int) -> int:
        return self._productions[self.table.back_pointers[row, 0]].production.symbol

    def build_tree(self, row: int, *branches: Tree) -> Tree:
        """Return the program in `row`. A condition needs the two `branches` of its conditional."""
        production_index, *argument_rows = self.table.back_pointers[row].tolist()
        production = self._productions[production_index].production
        arguments = map(self.build_tree, argument_rows[: len(production.hole_symbols)])
        return fill_holes(production.template, [*arguments, *branches])

    def evaluate_programs(self, fixed_rows: WordArray) -> WordArray:
        """Return every row on the examples of `fixed_rows`, shape (row_count, example_count)."""
        code_lengths = np.array([len(compiled.code) for compiled in self._productions])
        shape = (len(code_lengths), code_lengths.max(), kernels.INSTRUCTION_LENGTH)
        codes = np.zeros(shape, np.int64)
        for padded_code, compiled in zip(codes, self._productions):
            padded_code[: len(compiled.code)] = compiled.code
        values = np.zeros((self.row_count, fixed_rows.shape[1]), np.uint64)
        values[: len(fixed_rows)] = fixed_rows
        self._budget.charge_steps(values.size // _VALUES_PER_STEP)
        back_pointers = self.table.back_pointers
        kernels.evaluate_programs(values, back_pointers, len(fixed_rows), codes, code_lengths)
        return values

    def _apply_production(self, index: int) -> None:
        compiled = self._productions[index]
        symbol = compiled.production.symbol
        for ranges in self._iter_argument_ranges(compiled, self.max_size):
            for batch in iter_batches(ranges, self._budget):
                if not self.is_full:
                    kernels.apply_production(
                        self.table, index, symbol, compiled.code, batch, compiled.is_commutative
                    )

    def _iter_argument_ranges(
        self, compiled: CompiledProduction, size: int
    ) -> Iterator[list[RowRange]]:
        """Yield a range of rows per hole, for each way to divide `size` among the holes."""
        symbols = compiled.production.hole_symbols
        total_size = size - compiled.production.cost
        padding = [_UNUSED_HOLE] * (MAX_HOLES - len(symbols))
        for sizes in itertools.product(range(1, total_size + 1), repeat=len(symbols)):
            if sum(sizes) != total_size or (compiled.is_commutative and sizes[0] < sizes[1]):
                continue
            yield [self.row_ranges.get(key, _EMPTY_RANGE) for key in zip(symbols, sizes)] + padding


def count_combinations(ranges: Sequence[RowRange]) -> int:
    """Return the number of ways to choose one row from each of `ranges`."""
    return math.prod(stop - start for start, stop in ranges)


def iter_batches(ranges: Sequence[RowRange], budget: StepBudget) -> Iterator[IntArray]:
    """Split the product of `ranges` along the first two, and charge `budget` before each batch.

    A batch is an array of ranges, shape (len(ranges), 2).
    """
    (first_start, first_stop), (second_start, second_stop), *other_ranges = ranges
    combinations_per_row = count_combinations(ranges[1:])
    if combinations_per_row == 0:
        return
    rows_per_batch = max(_BATCH_SIZE // combinations_per_row, 1)
    for first in range(first_start, first_stop, rows_per_batch):
        for second in range(second_start, second_stop, _BATCH_SIZE):
            batch = [
                (first, min(first + rows_per_batch, first_stop)),
                (second, min(second + _BATCH_SIZE, second_stop)),
                *other_ranges,
            ]
            budget.charge_steps(STEPS_PER_EVALUATION * count_combinations(batch))
            yield np.array(batch, np.int64)
