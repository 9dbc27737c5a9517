"""The bit-vector solver as a strategy, where the bit strings or their parts have equal widths."""

import itertools
from collections.abc import Iterator, Sequence

from xcskit.dsl.ast import Call, Constant, Tree, is_call, make_call, make_evaluator, rewrite_tree
from xcskit.dsl.clauses import Clause, Rules
from xcskit.dsl.examples import Example
from xcskit.dsl.types import Type
from xcskit.synthesis.bitvector.grammar import START, Grammar, Production, make_hole
from xcskit.synthesis.bitvector.kernels import MAX_WIDTH
from xcskit.synthesis.bitvector.problem import BitVectorProblem
from xcskit.synthesis.bitvector.solver import BitVectorSolver
from xcskit.synthesis.enumerative.terminals import TerminalSet
from xcskit.synthesis.problem import SynthesisProblem
from xcskit.synthesis.state import SearchState

_EVALUATIONS_BY_LEVEL = (300_000, 6_000_000, 40_000_000)
_MAX_OPERAND_SETS = 9  # at level 0; the other levels use only the arguments themselves
_SAMPLE_SIZE = 512
_MIN_INFORMATIVE_WIDTH = 6  # narrower words are too often equal by chance
_MAX_TERMS = 20  # per operand set
# A Boolean output carries less information than a word, so it needs more examples per row.
_WORD_COLUMN_COUNT = 12
_BOOLEAN_COLUMN_COUNT = 48
_BOOLEAN_COST_FACTOR = 6
_DECISION_TREE_LEVEL = 1
_DECISION_TREE_CAPACITY = 30_000
_DECISION_TREE_EVALUATIONS = 10_000
_MAX_LEAVES = 3
# These primitives align operands of different widths at the least significant bit.
_BINARY_PRIMITIVES = (
    "bit_and",
    "bit_or",
    "bit_xor",
    "wrapping_add",
    "wrapping_subtract",
    "wrapping_multiply",
)


def iter_bitvector_formulas(
    state: SearchState, terminal_sets: Sequence[TerminalSet], budget_level: int
) -> Iterator[Rules]:
    """Yield bit-vector formulas that fit a sample of the examples.

    Args:
        state: The examples and the budget.
        terminal_sets: Supply constants, and parts of a bit string to use as operands.
        budget_level: 0, 1 or 2. Each level searches about ten times as long as the one before.
    """
    problem = state.problem
    result_type = problem.signature.result
    if problem.noise or result_type not in (Type.BITS, Type.BOOL):
        return
    if not problem.has_primitives("wrapping_add"):
        return
    constants = [
        terminal
        for terminal_set in terminal_sets
        for terminal in terminal_set.terminals
        if isinstance(terminal, Constant) and terminal.result is Type.BITS
    ]
    column_count = _WORD_COLUMN_COUNT
    max_evaluations = _EVALUATIONS_BY_LEVEL[budget_level]
    if result_type is Type.BOOL:
        column_count = _BOOLEAN_COLUMN_COUNT
        max_evaluations //= _BOOLEAN_COST_FACTOR
    max_operand_sets = _MAX_OPERAND_SETS if budget_level == 0 else 1
    for operands in _list_operand_sets(problem, terminal_sets)[:max_operand_sets]:
        examples, widths = _select_word_examples(state, operands)
        if len(examples) < min(len(state.examples), _SAMPLE_SIZE) / 2:
            continue
        grammar = _build_grammar(operands, constants if len(set(widths)) == 1 else [], result_type)
        word_problem = BitVectorProblem(grammar, examples, widths, problem.max_megabytes)
        solver = BitVectorSolver(word_problem, state.budget, column_count, _MAX_LEAVES)
        if budget_level == _DECISION_TREE_LEVEL:
            tree = solver.find_decision_tree(_DECISION_TREE_CAPACITY, _DECISION_TREE_EVALUATIONS)
            if tree is not None:
                yield _convert_to_rules(tree)
        terms = itertools.islice(solver.iter_terms(max_evaluations), _MAX_TERMS)
        yield from map(_convert_to_rules, terms)


def _list_operand_sets(
    problem: SynthesisProblem, terminal_sets: Sequence[TerminalSet]
) -> list[Sequence[Tree]]:
    """Return the bit-string arguments, and then the named parts of each split."""
    operand_sets: list[Sequence[Tree]] = [problem.bit_string_parameters]
    for terminal_set in terminal_sets:
        named_trees = [tree for tree, name in terminal_set.terminals.items() if name]
        operand_sets.append([tree for tree in named_trees if tree.result is Type.BITS])
    return [operands for operands in operand_sets if operands]


def _select_word_examples(
    state: SearchState, operands: Sequence[Tree]
) -> tuple[list[Example], list[int]]:
    """Return the examples whose operands and bit-string output have one width, and each width."""
    evaluators = list(map(make_evaluator, operands))
    selected = []
    for example in state.sample_examples(_SAMPLE_SIZE):
        widths = {evaluate(example.x)[1] for evaluate in evaluators}
        if state.problem.signature.result is Type.BITS:
            widths.add(example.y[1])
        width = min(widths)
        if len(widths) == 1 and 0 < width <= MAX_WIDTH:
            selected.append((example, width))
    selected.sort(key=lambda pair: pair[1] < _MIN_INFORMATIVE_WIDTH)
    return [example for example, _ in selected], [width for _, width in selected]


def _build_grammar(
    operands: Sequence[Tree], constants: Sequence[Tree], result_type: Type
) -> Grammar:
    """Return a grammar of words and Booleans, whose start symbol has `result_type`."""
    is_predicate = result_type is Type.BOOL
    word = START + 1 if is_predicate else START
    boolean = START if is_predicate else START + 1
    x = make_hole(0)
    y = make_hole(1)
    p = make_hole(0, Type.BOOL)
    q = make_hole(1, Type.BOOL)
    width = make_call("length", operands[0])
    sign_shift = make_call("subtract", width, 1)

    terminals = [*operands, make_call("to_bits", 1, width), make_call("to_bits", 0, width)]
    terminals += [make_call("to_bits", make_call("to_int", value), width) for value in constants]
    common_unary = [
        make_call("invert", x),
        make_call("wrapping_negate", x),
        make_call("shift_right", x, 1),
        make_call("shift_left", x, 1),
    ]
    rare_unary = [
        make_call("shift_signed", x, sign_shift),
        make_call("shift_right", x, sign_shift),
        make_call("shift_signed", x, 1),
        make_call("shift_right", x, 2),
        make_call("shift_left", x, 2),
    ]
    productions = [Production(word, (), terminal) for terminal in terminals]
    productions += [Production(word, (word,), template) for template in common_unary]
    productions += [Production(word, (word,), template, cost=2) for template in rare_unary]
    for name in _BINARY_PRIMITIVES:
        cost = 2 if name == "wrapping_multiply" else 1
        productions.append(Production(word, (word, word), make_call(name, x, y), cost))
    productions += [
        Production(boolean, (word, word), make_call("same", x, y)),
        Production(boolean, (word, word), make_call("below", x, y)),
        Production(boolean, (word,), _build_sign_test(x)),
    ]
    if is_predicate:
        productions += [
            Production(boolean, (boolean,), make_call("negate", p)),
            Production(boolean, (boolean, boolean), make_call("both", p, q)),
            Production(boolean, (boolean, boolean), make_call("either", p, q)),
        ]
    else:
        conditional = make_call("choose_bits", p, y, make_hole(2))
        productions.append(Production(word, (boolean, word, word), conditional))
    return Grammar(productions)


def _build_sign_test(word: Tree) -> Tree:
    """Return `0111...1 < word`, which tests the sign bit with word operations only."""
    all_ones = make_call("invert", make_call("bit_xor", word, word))
    return make_call("below", make_call("shift_right", all_ones, 1), word)


def _convert_to_rules(tree: Tree) -> Rules:
    """Simplify `tree`, and convert a chain of conditionals at its root to one rule per branch."""
    tree = rewrite_tree(tree, _simplify_node)
    clauses = []
    while is_call(tree, "choose_bits"):
        condition, action, tree = tree.arguments
        clauses.append(Clause((condition,), action))
    return (*clauses, Clause((), tree))


def _simplify_node(node: Tree) -> Tree:
    """Rewrite a sign test as a bit access, and remove the padding of one constant operand."""
    if not is_call(node, *_BINARY_PRIMITIVES, "below"):
        return node
    left, right = node.arguments
    if node == _build_sign_test(right):
        return make_call("value_at", right, 0)
    # The other operand must keep its full width, which the result takes.
    if (constant := _strip_padding(right)) != right:
        return Call(node.callee, (left, constant))
    return Call(node.callee, (_strip_padding(left), right))


def _strip_padding(tree: Tree) -> Tree:
    """Return the constant that the grammar extended to the word's width, or `tree` unchanged."""
    match tree:
        case Call(callee, (Constant((value, _)), _)) if callee.name == "to_bits":
            return Constant.from_value(f"{value:b}")
        case Call(callee, (Call(_, (Constant() as constant,)), _)) if callee.name == "to_bits":
            return constant
    return tree
