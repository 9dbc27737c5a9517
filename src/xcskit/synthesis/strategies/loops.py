"""Loops as terminals: over learned functions, over blocks of a bit string, and with a counter."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from xcskit._utils.typing import IntArray
from xcskit.dsl.ast import Call, Constant, Tree, make_call
from xcskit.dsl.clauses import Clause
from xcskit.dsl.function import Function
from xcskit.dsl.parameters import make_parameters
from xcskit.dsl.primitives.base import Callee
from xcskit.dsl.primitives.higher_order import LOOP_NAMES, Loop, LoopName
from xcskit.dsl.primitives.registry import PRIMITIVES_BY_NAME
from xcskit.dsl.types import Bits, Type
from xcskit.synthesis.enumerative.terminals import SizedTerminals, TerminalSet
from xcskit.synthesis.problem import SynthesisProblem
from xcskit.synthesis.state import SearchState


class _CounterUpdate(NamedTuple):
    """The update `count = factor * count + increment`."""

    factor: int
    increment: int


_BLOCK_SIZES = (8, 4, 3, 2, 16, 32)  # the most likely first
_MAX_BLOCK_SIZE = 32
_AGGREGATES = ("largest", "smallest", "total")
_MAX_LEARNED_STRINGS = 3  # the latest toolbox fragments over which a function is run
_MAX_LOOPED_ARGUMENTS = 2
# The associative operations that are scanned or folded, each with its identity digit.
_BITWISE_OPERATIONS = (("bit_xor", "0"), ("bit_or", "0"), ("bit_and", "1"))
_BLOCK_OPERATIONS = (("wrapping_add", "0"), *_BITWISE_OPERATIONS)

_COUNTER_SAMPLE_SIZE = 400
_MAX_COUNTER_INPUT_BITS = 256
_MAX_COUNTERS = 4
_ERROR_BUCKET_SIZE = 5  # counters whose error counts are in one bucket are ranked by simplicity
_KEEP_COUNT = _CounterUpdate(1, 0)
_COUNTER_UPDATES = (
    _CounterUpdate(1, 1),
    _KEEP_COUNT,
    _CounterUpdate(0, 0),
    _CounterUpdate(1, -1),
    _CounterUpdate(-1, 0),
    _CounterUpdate(-1, 1),
)
# The subsets of a counter's final, maximum and minimum value that may determine the output.
_STATISTIC_SUBSETS = ([0], [1], [2], [0, 1], [0, 2], [1, 2])
_COUNT, _BIT = make_parameters(("count", "bit"), (Type.INT, Type.BOOL))


def make_library_loops(state: SearchState) -> SizedTerminals:
    """Return the maps, folds and scans of each toolbox function and user's primitive.

    They run over the list arguments, the bit strings, their reversals and their blocks.
    """
    problem = state.problem
    if not problem.has_primitives("blocks"):
        return []
    steps: list[Callee] = list(problem.toolbox.values())
    steps += [primitive for primitive in problem.primitives if not primitive.is_built_in]
    parameters = problem.signature.parameters
    strings = problem.bit_string_parameters
    lists = [parameter for parameter in parameters if parameter.result is Type.REALS]
    fragments = problem.toolbox.fragments(parameters)
    learned_strings = [fragment for fragment in fragments if fragment.result is Type.BITS]
    direct_sequences = (*lists, *strings, *learned_strings[-_MAX_LEARNED_STRINGS:])

    terminals: list[tuple[Tree, int]] = []
    for step in reversed(steps):
        sequences: list[tuple[Tree, int]] = [(sequence, 1) for sequence in direct_sequences]
        sequences += [(make_call("reverse", string), 2) for string in strings]
        for string, block_size in itertools.product(strings, _list_block_sizes(problem, step)):
            sequences.append((make_call("blocks", string, block_size), 2))
        for loop_name, (sequence, sequence_size) in itertools.product(LOOP_NAMES, sequences):
            for rank, call in enumerate(_list_loop_calls(state, loop_name, step, sequence)):
                size = sequence_size + (1 if rank == 0 else 2)
                terminals.append((call, size))
                if call.result is Type.REALS:
                    terminals += [(make_call(name, call), size + 1) for name in _AGGREGATES]
    return terminals


def _list_loop_calls(
    state: SearchState, loop_name: LoopName, step: Callee, sequence: Tree
) -> list[Call]:
    """Return the well-typed loops of `step` over `sequence`, one per initial state."""
    if not Loop.is_well_typed(loop_name, step, sequence.result):
        return []
    loop = Loop(loop_name, step, sequence.result)
    if loop_name != "map":
        return [Call(loop, (initial, sequence)) for initial in _list_initial_states(state, step)]
    if sequence.result is Type.BITS and step.arguments == (Type.BITS,):
        return []  # a function of bit strings would receive single bits
    return [Call(loop, (sequence,))]


def _list_initial_states(state: SearchState, step: Callee) -> list[Constant]:
    """Return the initial states to try for a fold of `step`: zeros, and then ones."""
    state_type = step.arguments[0]
    if state_type is not Type.BITS:
        constant_type = Type.BOOL if state_type is Type.BOOL else Type.INT
        return [Constant((value, 1), constant_type) for value in (0, 1)]
    widths = [step.width] if isinstance(step, Function) and step.width else []
    output_widths = {example.y[1] for example in state.examples}
    has_fixed_width = state.problem.signature.result is Type.BITS and len(output_widths) == 1
    widths.append(output_widths.pop() if has_fixed_width else 1)
    return [Constant.from_value(digit * width) for digit in "01" for width in dict.fromkeys(widths)]


def _list_block_sizes(problem: SynthesisProblem, step: Callee | None = None) -> list[int]:
    """Return the block sizes to try, preferring those that divide every input width.

    A `step` that was validated at only one or two lengths receives blocks of those lengths. Any
    other `step` also receives blocks of each size that divides every input width.
    """
    step_lengths = step.metadata.checked_lengths if isinstance(step, Function) else ()
    sizes: Sequence[int] = _BLOCK_SIZES
    if 0 < len(step_lengths) <= 2:
        sizes = step_lengths
    elif step is not None:
        sizes = list(dict.fromkeys([*_BLOCK_SIZES, *range(2, _MAX_BLOCK_SIZE)]))
    divisors = [size for size in sizes if all(width % size == 0 for width in problem.widths)]
    max_width = max(problem.widths, default=0)
    return [size for size in divisors or sizes[:2] if 1 < size < max_width]


def iter_generated_loops(problem: SynthesisProblem) -> Iterator[TerminalSet]:
    """Yield terminal sets of prefix scans over bits, and of sums and bitwise folds over blocks."""
    if not problem.has_primitives("blocks", "wrapping_add"):
        return
    for string in problem.bit_string_parameters[:_MAX_LOOPED_ARGUMENTS]:
        for cost, sequence in ((2, string), (3, make_call("reverse", string))):
            scans = [
                _make_primitive_loop("scan", name, Constant.from_value(identity), sequence)
                for name, identity in _BITWISE_OPERATIONS
            ]
            yield TerminalSet(cost, dict.fromkeys(scans, ""), max_size=4)
        for rank, block_size in enumerate(_list_block_sizes(problem)):
            blocks = make_call("blocks", string, block_size)
            loops = [
                _make_primitive_loop("fold", name, Constant.from_value(digit * block_size), blocks)
                for name, digit in _BLOCK_OPERATIONS
            ]
            block_values = _make_primitive_loop("map", "to_int", blocks)
            loops += [make_call(name, block_values) for name in _AGGREGATES]
            loops.append(_make_primitive_loop("map", "reverse", blocks))
            yield TerminalSet(2 if rank == 0 else 3, dict.fromkeys(loops, ""), max_size=5)


def _make_primitive_loop(loop_name: LoopName, primitive_name: str, *arguments: Tree) -> Tree:
    """Return a loop of a built-in primitive. The last of `arguments` is the sequence."""
    loop = Loop(loop_name, PRIMITIVES_BY_NAME[primitive_name], arguments[-1].result)
    return Call(loop, arguments)


def iter_counter_loops(state: SearchState) -> Iterator[TerminalSet]:
    """Yield a terminal set for each counter whose final and extreme values decide the output."""
    problem = state.problem
    signature = problem.signature
    if signature.arguments != (Type.BITS,) or signature.result is Type.BITS:
        return
    if not problem.has_primitives("blocks"):
        return
    for update_on_zero, update_on_one in _rank_counters(state)[:_MAX_COUNTERS]:
        rules = (
            Clause((_BIT,), _build_update(update_on_one)),
            Clause((), _build_update(update_on_zero)),
        )
        step = Function("counted", (_COUNT, _BIT), Type.INT, rules)
        arguments = (Constant.from_value(0), problem.bit_string_parameters[0])
        final_count = Call(Loop("fold", step, Type.BITS), arguments)
        counts = Call(Loop("scan", step, Type.BITS), arguments)
        statistics = [final_count, make_call("largest", counts), make_call("smallest", counts)]
        zero_tests = [make_call("equal", statistic, 0) for statistic in statistics]
        yield TerminalSet(3, dict.fromkeys([*statistics, *zero_tests], ""), max_size=5)


def _rank_counters(state: SearchState) -> list[tuple[_CounterUpdate, _CounterUpdate]]:
    """Return the updates on 0 and on 1 of each counter that determines the output, best first."""
    sample = state.sample_examples(_COUNTER_SAMPLE_SIZE, _MAX_COUNTER_INPUT_BITS)
    examples = [example for example in sample if example.x[0][1] > 0]
    if not examples:
        return []
    # Short strings are padded with the digit 2, which leaves a counter unchanged.
    max_length = max(example.x[0][1] for example in examples)
    padded_strings = [str(Bits(*example.x[0])).ljust(max_length, "2") for example in examples]
    digits = np.array([list(map(int, string)) for string in padded_strings]).T
    labels = np.unique([str(example.y) for example in examples], return_inverse=True)[1]
    ranking = []
    for update_on_zero, update_on_one in itertools.permutations(_COUNTER_UPDATES, 2):
        statistics = _compute_counter_statistics(
            [update_on_zero, update_on_one, _KEEP_COUNT], digits
        )
        for subset in _STATISTIC_SUBSETS:
            error_count, row_count = _evaluate_lookup_table(statistics[subset], labels)
            # A table with a row for most examples would fit any labels.
            if error_count <= state.problem.noise * len(examples) and row_count < len(examples) / 2:
                sort_key = (error_count // _ERROR_BUCKET_SIZE, len(subset), row_count)
                ranking.append((sort_key, (update_on_zero, update_on_one)))
    return list(dict.fromkeys(updates for _, updates in sorted(ranking)))


def _compute_counter_statistics(updates: Sequence[_CounterUpdate], digits: IntArray) -> IntArray:
    """Return a counter's final, maximum and minimum value per example, shape (3, example_count).

    `digits` has shape (length, example_count), and indexes `updates`.
    """
    factors, increments = np.array(updates).T
    history = np.empty_like(digits)
    counts = np.zeros_like(digits[0])
    for index, digit in enumerate(digits):
        counts = counts * factors[digit] + increments[digit]
        history[index] = counts
    return np.array([counts, history.max(axis=0), history.min(axis=0)])


def _evaluate_lookup_table(keys: IntArray, labels: IntArray) -> tuple[int, int]:
    """Return the error and row counts of the best table from the columns of `keys` to `labels`."""
    rows = np.unique(keys, axis=1, return_inverse=True)[1].ravel()
    label_counts = np.zeros((rows.max() + 1, labels.max() + 1), int)
    np.add.at(label_counts, (rows, labels), 1)
    correct_count = int(label_counts.max(axis=1).sum())
    return len(labels) - correct_count, len(label_counts)


def _build_update(update: _CounterUpdate) -> Tree:
    factor, increment = update
    if factor == 0:
        return Constant.from_value(increment)
    if factor == -1:
        return make_call("subtract", increment, _COUNT)
    if increment == 0:
        return _COUNT
    return make_call("add" if increment > 0 else "subtract", _COUNT, abs(increment))
