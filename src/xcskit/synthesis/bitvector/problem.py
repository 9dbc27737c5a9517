"""The immutable specification of a bit-vector search, with its examples as rows of words."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xcskit._utils.typing import BoolArray
from xcskit.dsl.ast import Tree, make_evaluator
from xcskit.dsl.examples import Example
from xcskit.synthesis.bitvector.grammar import Grammar
from xcskit.synthesis.bitvector.kernels import MASK_ROW, MAX_WIDTH, WIDTH_ROW, WordArray


@dataclass(frozen=True)
class BitVectorProblem:
    """Examples on words, and the grammar of the program that must fit them.

    Attributes:
        grammar: The grammar.
        examples: The examples. An output is a word or a Boolean.
        widths: The width of the words in each example, from 1 to 64.
        max_megabytes: The memory limit for stored programs and goals.
    """

    grammar: Grammar
    examples: Sequence[Example]
    widths: Sequence[int]
    max_megabytes: float = 1000.0

    @functools.cached_property
    def fixed_rows(self) -> WordArray:
        """The first rows of a program table, shape (len(grammar.fixed_trees), example_count)."""
        rows = np.zeros((len(self.grammar.fixed_trees), len(self.examples)), np.uint64)
        rows[MASK_ROW] = np.array([2**width - 1 for width in self.widths], np.uint64)
        rows[WIDTH_ROW] = self.widths
        for index, tree in enumerate(self.grammar.fixed_trees):
            if tree is not None:
                evaluate = make_evaluator(tree)
                values = [evaluate(example.x)[0] % 2**MAX_WIDTH for example in self.examples]
                rows[index] = np.array(values, np.uint64)
        return rows

    @functools.cached_property
    def outputs(self) -> WordArray:
        """The expected outputs, shape (example_count,)."""
        return np.array([example.y[0] for example in self.examples], np.uint64)

    def compute_correct_mask(self, tree: Tree) -> BoolArray:
        """Return whether `tree` matches each example, shape (example_count,)."""
        evaluate = make_evaluator(tree)
        return np.array([evaluate(inputs) == output for inputs, output in self.examples])

    def find_first_error(self, tree: Tree) -> int | None:
        """Return the index of the first example that `tree` gets wrong, or None."""
        evaluate = make_evaluator(tree)
        for index, (inputs, output) in enumerate(self.examples):
            if evaluate(inputs) != output:
                return index
        return None
