"""Bottom-up enumeration of all typed programs over a set of terminals, in order of size."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from xcskit._jit import get_python_function
from xcskit._utils.typing import BoolArray, FloatArray, IntArray
from xcskit.dsl.ast import Call, Tree
from xcskit.dsl.examples import Example
from xcskit.dsl.primitives.base import Callee, Primitive
from xcskit.dsl.primitives.registry import COMPILED_PRIMITIVES, OPCODES
from xcskit.dsl.types import LISTS, NO_VALUE, TYPE_CATEGORIES, Inputs, Pair, Type, has_value
from xcskit.dsl.vm.value_arrays import count_required_bits
from xcskit.synthesis.budget import STEPS_PER_PYTHON_OPERATION
from xcskit.synthesis.enumerative import bank_storage
from xcskit.synthesis.enumerative.program_bank import (
    CHECK_ONLY,
    ERROR_COUNT,
    TERMINAL,
    ProgramCounters,
    PythonProgramBank,
    combine_programs,
)
from xcskit.synthesis.enumerative.terminals import SizedTerminals
from xcskit.synthesis.state import SearchState

type _Solution = list[int]  # a row of `ProgramBank.solutions`

UNLIMITED_PROGRAMS = 2**31
_STEPS_PER_BATCH = 2_000_000
_THREAD_COUNT = 2
# The number of calls that are tried per callee and size, since they run in Python.
_MAX_FUNCTION_CALLS = 120
_MAX_USER_PRIMITIVE_CALLS = 4000
_MAX_BOOLEAN_AS_NUMBER_SIZE = 3  # larger Boolean programs are not tried as numeric arguments
_RELATIVE_TOLERANCE = 1e-6  # of a real output
_MIN_TOLERANCE_SCALE = 1e-3
_NO_PROGRAMS = np.zeros(0, np.int64)


class Enumerator:
    """Enumerates programs by size, and keeps one per distinct tuple of values on a sample.

    Built-in primitives of up to two arguments run in the bank's kernels. Calls of learned functions
    and of users' primitives are evaluated in Python, and enter the bank as terminals. A stored
    program is identified by its index in the bank.

    Args:
        state: Supplies the problem, the evaluation cache and the budget.
        terminals: The leaves of the programs, each with its size.
        callees: The primitives and functions that programs may call.
        sample: The examples that a solution must match.
        unlabeled_inputs: Further inputs, which distinguish programs that agree on `sample`.
        max_programs: The maximum number of programs to store.
    """

    def __init__(
        self,
        state: SearchState,
        terminals: SizedTerminals,
        callees: Sequence[Callee],
        sample: Sequence[Example],
        unlabeled_inputs: Sequence[Inputs] = (),
        max_programs: int = UNLIMITED_PROGRAMS,
    ) -> None:
        self.state = state
        self.sample = sample
        self._inputs = [*(example.x for example in sample), *unlabeled_inputs]
        self._terminals = [tree for tree, _ in terminals]  # interpreted calls are appended
        # Indices into `_terminals`, by size.
        self._initial_terminals: dict[int, list[int]] = defaultdict(list)
        self._call_terminals: dict[int, list[int]] = {}
        for index, (_, size) in enumerate(terminals):
            self._initial_terminals[size].append(index)
        self._compiled_callees = [
            callee
            for callee in callees
            if isinstance(callee, Primitive) and callee in OPCODES and len(callee.arguments) <= 2
        ]
        self._interpreted_callees = [
            callee
            for callee in callees
            if not (isinstance(callee, Primitive) and callee.is_built_in)
        ]
        # Program indices, by type category and size.
        self._programs: dict[tuple[int, int], list[int]] = defaultdict(list)
        self._stored_size = 0
        self._bank = bank_storage.allocate_bank(
            state.problem, sample, unlabeled_inputs, max_programs
        )
        self._is_compiled = not isinstance(self._bank, PythonProgramBank)
        self._combine_programs = (
            combine_programs if self._is_compiled else get_python_function(combine_programs)
        )

    def iter_solutions(self, size: int) -> Iterator[Tree]:
        """Yield the programs of `size` nodes that match the sample, up to the tolerated errors."""
        self._store_programs(size - 1)
        for index in self._list_terminals(size):
            if self._matches_sample(self._terminals[index]):
                yield self._terminals[index]
        for primitive in self._compiled_callees:
            if primitive.result.is_assignable_to(self.state.problem.signature.result):
                solutions = self._apply_primitive(primitive, size, CHECK_ONLY)
                solutions.sort(key=lambda solution: solution[ERROR_COUNT])
                for opcode, left, right, _ in solutions[: bank_storage.MAX_SOLUTIONS]:
                    yield self._build_call(opcode, left, right)

    def list_programs(self, result_type: Type, max_size: int | None = None) -> list[int]:
        """Return the programs of `result_type`, smallest first. Integers and reals are one type.

        Programs are first stored up to `max_size`. None lists those that are already stored.
        """
        max_size = max_size or self._stored_size
        self._store_programs(max_size)
        category = TYPE_CATEGORIES[result_type]
        sizes = range(1, max_size + 1)
        return [program for size in sizes for program in self._programs[category, size]]

    def list_output_programs(self, max_size: int | None = None) -> list[int]:
        """Return the programs of up to `max_size` nodes that are assignable to the output type."""
        result_type = self.state.problem.signature.result
        programs = self.list_programs(result_type, max_size)
        if result_type in (Type.INT, Type.REAL):
            programs += self.list_programs(Type.BOOL, max_size)
        return sorted(programs)

    def build_tree(self, program: int) -> Tree:
        return self._build_call(*self._bank.back_pointers[program])

    def get_program_sizes(self) -> IntArray:
        """Return the size of every stored program, shape (program_count,)."""
        sizes = np.zeros(self._program_count, int)
        for (_, size), programs in self._programs.items():
            sizes[programs] = size
        return sizes

    def get_value(self, program: int, input_index: int) -> Pair:
        return self._bank.values.get_value(program * len(self._inputs) + input_index)

    def list_values(self, program: int) -> list[Pair]:
        """Return the values of `program` on the sample, and then on the unlabeled inputs."""
        return bank_storage.list_values(self._bank, program)

    def read_compact_values(self, programs: Sequence[int]) -> IntArray:
        """Return the compact values of `programs`, shape (len(programs), input_count, 2)."""
        return bank_storage.read_compact_values(self._bank, programs, self.state.budget)

    def read_float_values(self, programs: Sequence[int]) -> FloatArray:
        """Return the values of numeric `programs`, shape (len(programs), input_count)."""
        return bank_storage.read_float_values(self._bank, programs, self.state.budget)

    def compute_correct_mask(self, programs: Sequence[int]) -> BoolArray:
        """Return whether each program matches each example, shape (len(programs), len(sample))."""
        expected = self._bank.expected_outputs
        if self._bank.has_real_output:
            actual = self.read_float_values(programs)[:, : len(expected)]
            targets = expected[:, 0] / expected[:, 1]
            tolerances = _RELATIVE_TOLERANCE * np.maximum(abs(targets), _MIN_TOLERANCE_SCALE)
            return abs(actual - targets) <= tolerances
        return (self.read_compact_values(programs)[:, : len(expected)] == expected).all(axis=2)

    @property
    def _program_count(self) -> int:
        return int(self._bank.counters.program_count)

    @property
    def _is_full(self) -> bool:
        return self._program_count == len(self._bank.back_pointers)

    def _build_call(self, opcode: int, left: int, right: int) -> Tree:
        """Return the tree of a back-pointer."""
        if opcode == TERMINAL:
            return self._terminals[left]
        primitive = COMPILED_PRIMITIVES[opcode]
        arguments = (left, right)[: len(primitive.arguments)]
        return Call(primitive, tuple(map(self.build_tree, arguments)))

    def _matches_sample(self, tree: Tree) -> bool:
        signature = self.state.problem.signature
        if not tree.result.is_assignable_to(signature.result):
            return False
        max_errors = int(self._bank.counters.max_errors)
        error_count = 0
        for example, value in zip(self.sample, self.state.iter_values(tree, self._inputs)):
            error_count += not signature.matches_output(value, example.y)
            if error_count > max_errors:
                return False
        return True

    def _store_programs(self, max_size: int) -> None:
        """Fill the bank with the programs of up to `max_size` nodes."""
        while self._stored_size < max_size:
            self._stored_size += 1
            size = self._stored_size
            # Calls come first, so that a function of the length is preferred to an equal constant.
            for primitive in self._compiled_callees:
                category = TYPE_CATEGORIES[primitive.result]
                start = self._program_count
                self._apply_primitive(primitive, size, category)
                self._programs[category, size] += range(start, self._program_count)
            for index in self._list_terminals(size):
                terminal = self._terminals[index]
                category = TYPE_CATEGORIES[terminal.result]
                start = self._program_count
                if self._write_terminal_values(terminal):
                    self._combine_programs(
                        self._bank, TERMINAL, np.array([index]), _NO_PROGRAMS, False, category
                    )
                    self._programs[category, size] += range(start, self._program_count)

    def _write_terminal_values(self, terminal: Tree) -> bool:
        """Write the values of `terminal` in the bank's next row, and return whether they fit."""
        if terminal.result in LISTS or self._is_full:
            return False
        values = self._bank.values
        row_start = self._program_count * len(self._inputs)
        is_bit_string = terminal.result is Type.BITS
        for index, value in enumerate(self.state.iter_values(terminal, self._inputs)):
            is_storable = (
                has_value(value)
                and count_required_bits(value, is_bit_string) <= values.get_max_bits()
            )
            if not is_storable and index < len(self.sample):
                return False
            values.set_value(row_start + index, value if is_storable else NO_VALUE)
        return True

    def _list_terminals(self, size: int) -> list[int]:
        """Return the initial terminals and interpreted calls of `size` nodes.

        All smaller programs must already be stored, because they are the arguments of the calls.
        """
        if size not in self._call_terminals:
            start = len(self._terminals)
            for callee in self._interpreted_callees:
                is_primitive = isinstance(callee, Primitive)
                max_calls = _MAX_USER_PRIMITIVE_CALLS if is_primitive else _MAX_FUNCTION_CALLS
                argument_tuples = self._iter_argument_tuples(callee.arguments, size - 1)
                for arguments in itertools.islice(argument_tuples, max_calls):
                    self._terminals.append(Call(callee, arguments))
            self._call_terminals[size] = list(range(start, len(self._terminals)))
        return self._initial_terminals[size] + self._call_terminals[size]

    def _iter_argument_tuples(
        self, argument_types: Sequence[Type], total_size: int
    ) -> Iterator[tuple[Tree, ...]]:
        """Yield the tuples of stored programs of `argument_types` with `total_size` nodes."""
        first_type, *remaining_types = argument_types
        if not remaining_types:
            yield from ((tree,) for tree in self._iter_argument_trees(first_type, total_size))
            return
        for first_size in range(1, total_size - len(remaining_types) + 1):
            for tree in self._iter_argument_trees(first_type, first_size):
                for rest in self._iter_argument_tuples(remaining_types, total_size - first_size):
                    yield (tree, *rest)

    def _iter_argument_trees(self, argument_type: Type, size: int) -> Iterable[Tree]:
        """Return the trees of one type and size. Terminals, such as learned calls, come first."""
        if argument_type in LISTS:
            terminals = (self._terminals[index] for index in self._initial_terminals[size])
            return [terminal for terminal in terminals if terminal.result is argument_type]
        programs = self._list_arguments(argument_type, size)[:_MAX_USER_PRIMITIVE_CALLS].tolist()
        programs.sort(key=lambda program: self._bank.back_pointers[program, 0] != TERMINAL)
        return map(self.build_tree, programs)

    def _list_arguments(self, argument_type: Type, size: int) -> IntArray:
        """Return the programs of `size` nodes that may be passed as `argument_type`, ascending."""
        programs = self._programs[TYPE_CATEGORIES[argument_type], size]
        if argument_type in (Type.INT, Type.REAL) and size <= _MAX_BOOLEAN_AS_NUMBER_SIZE:
            programs = programs + self._programs[TYPE_CATEGORIES[Type.BOOL], size]
        return np.array(sorted(programs), np.int64)

    def _apply_primitive(self, primitive: Primitive, size: int, category: int) -> list[_Solution]:
        """Store the calls of `primitive` with `size` nodes, or with `CHECK_ONLY`, check them.

        Returns:
            The solutions among the checked calls.
        """
        is_unary = len(primitive.arguments) == 1
        solutions = []
        for right_size in [0] if is_unary else range(1, size - 1):
            left_size = size - 1 - right_size
            if primitive.is_commutative and right_size > left_size:
                break
            lefts = self._list_arguments(primitive.arguments[0], left_size)
            rights = self._list_arguments(primitive.arguments[-1], right_size)
            if is_unary or len(rights):
                solutions += self._combine_in_batches(primitive, category, lefts, rights)
        return solutions

    def _combine_in_batches(
        self, primitive: Primitive, category: int, lefts: IntArray, rights: IntArray
    ) -> list[_Solution]:
        """Apply `primitive` to all pairs of `lefts` and `rights`, charging between batches."""
        is_checking = category == CHECK_ONLY
        # A check stops at the first error too many, but a stored program needs all its values.
        max_errors = int(self._bank.counters.max_errors)
        steps_per_call = 1 + 2 * max_errors if is_checking else len(self._inputs)
        if not self._is_compiled:
            steps_per_call *= STEPS_PER_PYTHON_OPERATION
        steps_per_left = steps_per_call * max(len(rights), 1)
        batch_size = max(_STEPS_PER_BATCH // steps_per_left, 1)
        run_batch = functools.partial(self._run_batch, primitive, category, rights)
        solutions: list[_Solution] = []
        for start in range(0, len(lefts), _THREAD_COUNT * batch_size):
            if not is_checking and self._is_full:
                break
            chunk = lefts[start : start + _THREAD_COUNT * batch_size]
            self.state.budget.charge_steps(steps_per_left * len(chunk))
            offsets = range(0, len(chunk), batch_size)
            batches = [chunk[offset : offset + batch_size] for offset in offsets]
            if is_checking and len(batches) > 1 and self._is_compiled:
                with ThreadPoolExecutor(_THREAD_COUNT) as executor:
                    solutions += itertools.chain.from_iterable(executor.map(run_batch, batches))
            else:
                solutions += itertools.chain.from_iterable(map(run_batch, batches))
        return solutions

    def _run_batch(
        self, primitive: Primitive, category: int, rights: IntArray, lefts: IntArray
    ) -> list[_Solution]:
        bank = self._bank
        if category == CHECK_ONLY:  # separate output buffers let batches run concurrently
            counters = ProgramCounters.from_fields(max_errors=bank.counters.max_errors)
            bank = bank._replace(solutions=np.zeros_like(bank.solutions), counters=counters)
        opcode = OPCODES[primitive]
        self._combine_programs(bank, opcode, lefts, rights, primitive.is_commutative, category)
        return bank.solutions[: bank.counters.solution_count].tolist()
