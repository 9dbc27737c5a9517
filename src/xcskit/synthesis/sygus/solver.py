"""Solving a SyGuS task. It requires only a fit within its grammar, so no example is held out."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from xcskit.dsl.ast import Tree, count_nodes
from xcskit.dsl.clauses import make_unconditional_rule
from xcskit.dsl.function import Function, FunctionMetadata
from xcskit.dsl.library import Toolbox
from xcskit.exceptions import LearningFailed
from xcskit.io.s_expression import serialize_expression
from xcskit.io.text import Source
from xcskit.synthesis.bitvector.constant_solver import iter_sketches, solve_sketch
from xcskit.synthesis.bitvector.grammar import MAX_HOLES
from xcskit.synthesis.bitvector.problem import BitVectorProblem
from xcskit.synthesis.bitvector.solver import BitVectorSolver, find_closest_term, is_infeasible
from xcskit.synthesis.budget import BudgetExhausted, StepBudget
from xcskit.synthesis.sygus.derivation import derive_expression
from xcskit.synthesis.sygus.parser import SygusTask, read_task

_ROUND_COUNT = 7
_GROWTH_FACTOR = 4  # of the limits below, per round
_INITIAL_SKETCHES = 150
_INITIAL_EVALUATIONS = 40_000
_INITIAL_CAPACITY = 12_000
_SINGLE_TERM_FACTOR = 8  # of the evaluations, if the grammar has no conditional
_PROGRAM_BYTES = 1500  # of a stored program, with its values on 64 examples
# A large solution suggests that a better condition or term was out of reach, so the search goes on.
_MAX_ACCEPTED_NODES = 45
_MAX_SOLUTIONS = 3
_MAX_ENUMERATED_WIDTH = 8  # up to it, every value is tried as an arbitrary constant
_CONSTANT_EXAMPLES = 8  # above it, this many examples suggest constants


def solve_task(
    source: Source, name: str | None, budget: StepBudget, max_megabytes: float
) -> Function:
    """Return a function of the task's grammar that fits all of its examples.

    Args:
        source: The path of the task.
        name: The name of the function, or None for the name in the task.
        budget: The budget to charge.
        max_megabytes: The memory limit for stored programs.

    Raises:
        InputError: If the task is malformed or unsupported.
        LearningFailed: If no solution is found within the budget.
    """
    task = read_task(source)
    name = name or task.name
    widths = [task.width] * len(task.examples)
    problem = BitVectorProblem(task.grammar, task.examples, widths, max_megabytes)
    problems = [problem]
    if task.constant_symbols:
        problems.append(replace(problem, grammar=task.make_grammar(_list_constants(task))))
    solutions: list[Tree] = []
    with contextlib.suppress(BudgetExhausted):
        for tree in _iter_solutions(task, problems, budget):
            solutions.append(tree)
            if count_nodes(tree) <= _MAX_ACCEPTED_NODES or len(solutions) == _MAX_SOLUTIONS:
                break
    if solutions:
        solution = min(solutions, key=count_nodes)
        expression = derive_expression(solution, task.productions, task.constant_symbols)
        metadata = FunctionMetadata(
            instance_count=len(task.examples),
            seconds=budget.elapsed_seconds,
            checked_lengths=(task.width,),
            sygus_term=serialize_expression(expression),
        )
        rules = make_unconditional_rule(solution)
        return Function(name, *task.signature, rules, metadata, widths=(task.width,))

    cause = f"no term of the grammar was found for {task.name!r} in {budget.elapsed_seconds:.1f} s"
    hint = "Increase `max_seconds` and `max_megabytes`, or use a grammar with fewer productions"
    if _is_task_infeasible(task, problems[-1]):
        cause = f"no term of the grammar fits the examples of {task.name!r}"
        hint = "Correct the examples, or extend the grammar"
    elif not budget.is_timed_out:
        hint = "The search reached its size limit, so the grammar may have no term that fits"
    raise _make_failure(name, task, problem, cause, hint)


def _list_constants(task: SygusTask) -> list[int]:
    """Return every value of a narrow word, or else shift counts and what the examples suggest."""
    if task.width <= _MAX_ENUMERATED_WIDTH:
        return list(range(2**task.width))
    values = list(range(task.width))
    for inputs, (output, _) in task.examples[:_CONSTANT_EXAMPLES]:
        values.append(output)
        for value, _ in inputs:
            values += [value, output - value, output ^ value]
    return values


def _is_task_infeasible(task: SygusTask, problem: BitVectorProblem) -> bool:
    """Return whether no term fits. `problem` has the constants of `_list_constants`."""
    hole_symbols = [production.hole_symbols for production, _ in task.productions]
    if any(len(symbols) > MAX_HOLES for symbols in hole_symbols):
        return False
    # A constant that is not an operand can fit only if it is the first output.
    has_constant_operand = not set(task.constant_symbols).isdisjoint(itertools.chain(*hole_symbols))
    has_all_constants = task.width <= _MAX_ENUMERATED_WIDTH or not has_constant_operand
    return has_all_constants and is_infeasible(problem)


def _make_failure(
    name: str, task: SygusTask, problem: BitVectorProblem, cause: str, hint: str
) -> LearningFailed:
    """Return the exception for an unsolved task, with the closest small term as its candidate."""
    candidate = None
    accuracy = 0.0
    if (closest_term := find_closest_term(problem)) is not None:
        candidate = Function(name, *task.signature, make_unconditional_rule(closest_term))
        accuracy = float(problem.compute_correct_mask(closest_term).mean())
    message = f"{cause}. The best candidate is correct on {accuracy:.0%} of the examples. {hint}."
    return LearningFailed(message, Toolbox(), accuracy, candidate)


def _iter_solutions(
    task: SygusTask, problems: Sequence[BitVectorProblem], budget: StepBudget
) -> Iterator[Tree]:
    """Alternate between sketches and each of `problems`, with larger limits in each round."""
    solvers = [BitVectorSolver(problem, budget) for problem in problems]
    productions = [production for production, _ in task.productions]
    sketches = (
        iter_sketches(productions, task.constant_symbols) if task.constant_symbols else iter(())
    )
    for round_index in range(_ROUND_COUNT):
        scale = _GROWTH_FACTOR**round_index
        for sketch in itertools.islice(sketches, _INITIAL_SKETCHES * scale):
            if (term := solve_sketch(sketch, problems[0], budget)) is not None:
                yield term
        for problem, solver in zip(problems, solvers):
            yield from _iter_round_solutions(problem, solver, scale)
        if round_index == 0 and _is_task_infeasible(task, problems[-1]):
            return


def _iter_round_solutions(
    problem: BitVectorProblem, solver: BitVectorSolver, scale: int
) -> Iterator[Tree]:
    """Search for a single term and then a decision tree, with `scale` times the initial limits."""
    max_evaluations = _INITIAL_EVALUATIONS * scale
    if not problem.grammar.condition_productions:
        max_evaluations *= _SINGLE_TERM_FACTOR
    yield from itertools.islice(solver.iter_terms(max_evaluations), 1)
    capacity = int(min(_INITIAL_CAPACITY * scale, problem.max_megabytes * 1e6 / _PROGRAM_BYTES))
    if (tree := solver.find_decision_tree(capacity, max_evaluations)) is not None:
        yield tree
