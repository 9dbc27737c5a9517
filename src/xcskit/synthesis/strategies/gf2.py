"""Affine maps over GF(2), by Gaussian elimination: cyclic redundancy checks and linear codes."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from xcskit.dsl.ast import Call, Constant, Tree, make_call
from xcskit.dsl.clauses import Clause, Rules, make_unconditional_rule
from xcskit.dsl.examples import Example
from xcskit.dsl.function import Function
from xcskit.dsl.parameters import make_parameters
from xcskit.dsl.primitives.higher_order import Loop
from xcskit.dsl.primitives.registry import PRIMITIVES_BY_NAME
from xcskit.dsl.types import Bits, Type
from xcskit.synthesis.budget import STEPS_PER_PYTHON_OPERATION
from xcskit.synthesis.problem import SynthesisProblem
from xcskit.synthesis.state import SearchState

_MAX_INPUT_WIDTH = 256
_BYTE_BITS = 8
# With noise, the system is solved on sliding windows, one of which should have no wrong label.
_REDUNDANT_EQUATIONS = 4
_WINDOW_STRIDE = 7
_MAX_WINDOWS = 40
_MAX_EXHAUSTIVE_REGISTER_BITS = 8  # every initial value is tried for a register up to this wide
_MAX_INITIAL_VALUES = 2  # that are proposed per polynomial
_FINAL_XOR_EXAMPLES = 12
_NOISY_FINAL_XOR_EXAMPLES = 3
_REGISTER, _BIT = make_parameters(("state", "bit"), (Type.BITS, Type.BOOL))


class AffineMap(NamedTuple):
    """The output is the XOR of the offset for the input's length and the columns of its 1 bits."""

    columns: list[int]  # one per input bit, least significant first
    offsets: dict[int, int]  # by input length


def iter_affine_maps(state: SearchState) -> Iterator[Rules]:
    """Yield CRCs and linear codes for the examples of `state`, for the caller to verify."""
    problem = state.problem
    result_type = problem.signature.result
    if problem.signature.arguments != (Type.BITS,) or result_type is Type.REAL:
        return
    if not problem.has_primitives("blocks", "shift_left"):
        return
    examples = [example for example in state.examples if example.x[0][1] <= _MAX_INPUT_WIDTH]
    output_width = _get_output_width(examples, result_type)
    if output_width is None:
        return
    window_size = max(problem.widths) + len(problem.widths) + _REDUNDANT_EQUATIONS
    window_starts: Sequence[int] = [0]
    if problem.noise:
        window_starts = range(0, len(examples) - window_size, _WINDOW_STRIDE)[:_MAX_WINDOWS]
    for start in window_starts:
        state.budget.charge_steps(STEPS_PER_PYTHON_OPERATION * window_size**2)
        window = examples[start : start + window_size] if problem.noise else examples
        if (affine_map := solve_affine_map(window)) is None:
            continue
        if output_width > 1:
            yield from _iter_crcs(state, affine_map.columns, output_width, examples[start:])
        if len(problem.widths) == 1:
            yield make_unconditional_rule(_build_linear_code(problem, affine_map, output_width))


def _get_output_width(examples: Sequence[Example], result_type: Type) -> int | None:
    """Return the number of output bits, or None if the outputs are not words of one width."""
    if not examples or any(example.y[0] < 0 for example in examples):
        return None
    if result_type is not Type.BITS:
        return max(example.y[0].bit_length() for example in examples)
    widths = {example.y[1] for example in examples}
    return widths.pop() if len(widths) == 1 else None


def solve_affine_map(examples: Sequence[Example]) -> AffineMap | None:
    """Return an affine map that fits `examples`, or None if there is none. Free unknowns are 0."""
    lengths = sorted({example.x[0][1] for example in examples})
    # An equation is a bit mask of unknowns: the offsets in the low bits, and then the columns.
    pivots: dict[int, tuple[int, int]] = {}
    for ((value, length),), (output, _) in examples:
        equation = (value << len(lengths)) | (1 << lengths.index(length))
        while equation and (pivot := pivots.get(equation.bit_length() - 1)):
            equation ^= pivot[0]
            output ^= pivot[1]
        if equation:
            pivots[equation.bit_length() - 1] = (equation, output)
        elif output:
            return None
    unknowns = [0] * (len(lengths) + lengths[-1])
    for pivot_index, (equation, output) in sorted(pivots.items()):
        for index in range(pivot_index):
            if equation >> index & 1:
                output ^= unknowns[index]
        unknowns[pivot_index] = output
    return AffineMap(unknowns[len(lengths) :], dict(zip(lengths, unknowns)))


def _iter_crcs(
    state: SearchState, columns: Sequence[int], width: int, examples: Sequence[Example]
) -> Iterator[Rules]:
    """Yield CRCs of `width` bits, for both bit orders within a byte and both shift directions.

    The last bit that a CRC reads contributes exactly its polynomial, so that is one of `columns`.
    """
    problem = state.problem
    message = problem.bit_string_parameters[0]
    reflect_blocks = Loop("map", PRIMITIVES_BY_NAME["reverse"], Type.BLOCKS)
    reflected_message = Call(reflect_blocks, (make_call("blocks", message, _BYTE_BITS),))
    bit_orders: list[tuple[Tree, int]] = [(message, 0), (reflected_message, _BYTE_BITS - 1)]
    for bit_sequence, last_column in bit_orders:
        if last_column >= len(columns) or not columns[last_column]:
            continue
        polynomial = Bits(columns[last_column], width)
        for direction in ("left", "right"):
            loop = _make_crc_loop(polynomial, direction)
            for crc in _list_crc_variants(state, loop, bit_sequence, width, examples):
                is_bit_string = problem.signature.result is Type.BITS
                yield make_unconditional_rule(crc if is_bit_string else make_call("to_int", crc))


def _make_crc_loop(polynomial: Bits, direction: Literal["left", "right"]) -> Loop:
    """Return the fold of a linear-feedback shift register."""
    output_index = 0 if direction == "left" else polynomial.length - 1
    output_bit = make_call("value_at", _REGISTER, output_index)
    shifted = make_call(f"shift_{direction}", _REGISTER, 1)
    reduced = make_call("bit_xor", shifted, Constant.from_value(polynomial))
    rules = (Clause((make_call("equal", output_bit, _BIT),), shifted), Clause((), reduced))
    return Loop("fold", Function("crc_step", (_REGISTER, _BIT), Type.BITS, rules), Type.BITS)


def _list_crc_variants(
    state: SearchState, loop: Loop, bit_sequence: Tree, width: int, examples: Sequence[Example]
) -> list[Tree]:
    """Return the calls of `loop` whose initial value and final XOR fit the first `examples`."""
    all_ones = 2**width - 1
    common_values = (0, all_ones)
    initial_values = list(common_values)
    # With one input length, another initial value is equivalent to another final XOR.
    if width <= _MAX_EXHAUSTIVE_REGISTER_BITS and len(state.problem.widths) > 1:
        initial_values += range(1, all_ones)
    variants: list[tuple[Tree, int]] = []
    for initial_value in initial_values:
        fold = Call(loop, (Constant.from_value(Bits(initial_value, width)), bit_sequence))
        if (final_xor := _find_final_xor(state, fold, examples)) is not None:
            variants.append((fold, final_xor))
            if len(variants) == _MAX_INITIAL_VALUES:
                break
    variants.sort(key=lambda variant: variant[1] not in common_values)
    return [
        make_call("bit_xor", tree, Constant.from_value(Bits(mask, width))) if mask else tree
        for tree, mask in variants
    ]


def _find_final_xor(state: SearchState, tree: Tree, examples: Sequence[Example]) -> int | None:
    """Return the constant XOR between `tree` and the first outputs, or None if it varies."""
    count = _NOISY_FINAL_XOR_EXAMPLES if state.problem.noise else _FINAL_XOR_EXAMPLES
    masks = (
        state.evaluate_tree(tree, inputs)[0] ^ output[0] for inputs, output in examples[:count]
    )
    first_mask = next(masks)
    return first_mask if all(mask == first_mask for mask in masks) else None


def _build_linear_code(problem: SynthesisProblem, affine_map: AffineMap, output_width: int) -> Tree:
    """Return the map for the only input width, with each output bit as a parity of input bits."""
    bit_indices = reversed(range(max(output_width, 1)))
    output_bits = [_build_parity(problem, affine_map, index) for index in bit_indices]
    result_type = problem.signature.result
    if result_type is Type.BOOL or (result_type is Type.INT and output_width <= 1):
        return output_bits[0]
    strings = [make_call("bit", output_bit) for output_bit in output_bits]
    while len(strings) > 1:  # a balanced tree, so that a wide code is not deeply nested
        pairs = itertools.batched(strings, 2, strict=False)
        strings = [make_call("concatenate", *pair) if len(pair) == 2 else pair[0] for pair in pairs]
    return strings[0] if result_type is Type.BITS else make_call("to_int", strings[0])


def _build_parity(problem: SynthesisProblem, affine_map: AffineMap, output_index: int) -> Tree:
    """Return the Boolean formula of the output bit of weight `2 ** output_index`."""
    string = problem.bit_string_parameters[0]
    (width,) = problem.widths
    mask = sum((affine_map.columns[index] >> output_index & 1) << index for index in range(width))
    offset = affine_map.offsets[width] >> output_index & 1
    if mask.bit_count() == 1 and not offset:
        return make_call("value_at", string, width - mask.bit_length())
    masked = make_call("bit_and", string, Constant.from_value(Bits(mask, width)))
    parity = make_call("modulo", make_call("ones", masked), 2)
    return make_call("equal", parity, 1 - offset)
