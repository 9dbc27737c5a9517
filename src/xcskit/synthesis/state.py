"""The mutable state of a search: its examples, the rules that it has tried, and its caches."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from xcskit.dsl.ast import Call, Tree, fold_tree, make_evaluator
from xcskit.dsl.clauses import Rules
from xcskit.dsl.examples import Example
from xcskit.dsl.primitives.base import Callee
from xcskit.dsl.primitives.higher_order import OPERATION_LIMIT, Loop
from xcskit.dsl.types import VALUE_BIT_LIMIT, Inputs, Pair, has_value
from xcskit.synthesis.budget import STEPS_PER_PYTHON_OPERATION, StepBudget
from xcskit.synthesis.noise import compute_max_errors
from xcskit.synthesis.problem import SynthesisProblem

_MAX_LOOP_OPERATIONS = 200_000  # in one call, on one input
# An intermediate value may have `_VALUE_GROWTH_FACTOR * max_width + _EXTRA_VALUE_BITS` bits.
_VALUE_GROWTH_FACTOR = 16
_EXTRA_VALUE_BITS = 4096
_SAMPLE_POOL_SIZE = 5000  # the examples from which a stratified sample is drawn
_FUNCTION_SETUP_EVALUATIONS = 5  # building a function costs as much as this many evaluations


class SearchState:
    """What accumulates during the search for one function.

    Examples and unlabeled inputs may be added between two candidates. Every method that evaluates
    a program charges `budget`, and so may raise `BudgetExhausted`.

    Args:
        problem: The problem being solved.
        budget: The budget to charge.
        examples: The initial training examples, which are copied.
    """

    def __init__(
        self, problem: SynthesisProblem, budget: StepBudget, examples: Iterable[Example] = ()
    ) -> None:
        self.problem = problem
        self.budget = budget
        self._examples = list(examples)
        self._unlabeled_inputs: list[Inputs] = []
        self._tried_rules: dict[Rules, None] = {}  # an ordered set
        self._sample_cache: dict[tuple[int, float], list[Example]] = {}
        self._value_cache: dict[Tree, dict[Inputs, Pair]] = {}
        self._call_cache: dict[tuple[Callee, Inputs], Pair] = {}

    @property
    def examples(self) -> Sequence[Example]:
        """The training examples, in the order added."""
        return self._examples

    @property
    def unlabeled_inputs(self) -> Sequence[Inputs]:
        """Inputs that distinguish programs which agree on the examples. The last have priority."""
        return self._unlabeled_inputs

    @property
    def tried_rules(self) -> list[Rules]:
        """Every solution and approximate solution so far, in the order first recorded."""
        return list(self._tried_rules)

    @property
    def max_errors(self) -> int:
        """The number of examples that a solution may get wrong because of label noise."""
        return compute_max_errors(len(self._examples), self.problem.noise)

    def add_examples(self, examples: Iterable[Example]) -> None:
        self._examples += examples
        self._sample_cache.clear()

    def add_unlabeled_input(self, inputs: Inputs) -> None:
        self._unlabeled_inputs.append(inputs)

    def set_unlabeled_inputs(self, unlabeled_inputs: Iterable[Inputs]) -> None:
        self._unlabeled_inputs = list(unlabeled_inputs)

    def record_rules(self, rules: Rules) -> None:
        """Add `rules` to `tried_rules`."""
        self._tried_rules[rules] = None

    def derive_state(
        self, problem: SynthesisProblem, budget: StepBudget, examples: Iterable[Example]
    ) -> SearchState:
        """Return a state for an auxiliary search, with its `problem`, `budget` and `examples`.

        It has the same unlabeled inputs, and shares `tried_rules` and the evaluation caches.
        """
        derived = SearchState(problem, budget, examples)
        derived.set_unlabeled_inputs(self._unlabeled_inputs)
        derived._tried_rules = self._tried_rules
        derived._value_cache = self._value_cache
        derived._call_cache = self._call_cache
        return derived

    def find_errors(self, rules: Rules) -> list[Example]:
        """Return the first examples that `rules` get wrong, up to `max_errors + 1` of them."""
        function = self.problem.make_function(rules)
        is_correct = self.problem.signature.is_correct
        max_errors = self.max_errors
        errors = []
        evaluation_count = _FUNCTION_SETUP_EVALUATIONS
        for example in self._examples:
            evaluation_count += 1
            if not is_correct(function, example):
                errors.append(example)
                if len(errors) > max_errors:
                    break
        self.budget.charge_steps(STEPS_PER_PYTHON_OPERATION * function.cost * evaluation_count)
        return errors

    def try_rules(self, rules: Rules) -> bool:
        """Record `rules`, and return whether they get at most `max_errors` examples wrong."""
        self.record_rules(rules)
        return len(self.find_errors(rules)) <= self.max_errors

    def sample_examples(self, count: int, max_bits: float = math.inf) -> list[Example]:
        """Return up to `count` examples whose values have at most `max_bits` bits.

        The sample is deterministic. It takes the distinct outputs in round-robin order, so that
        rare outputs come early.
        """
        key = (count, max_bits)
        if key not in self._sample_cache:
            self._sample_cache[key] = self._stratify_examples(count, max_bits)
        return self._sample_cache[key]

    def _stratify_examples(self, count: int, max_bits: float) -> list[Example]:
        count_bits = self.problem.count_required_bits
        eligible = (example for example in self._examples if count_bits(*example) <= max_bits)
        # Stratifying a larger pool of noisy examples would overrepresent the wrong labels.
        pool_size = count if self.problem.noise else _SAMPLE_POOL_SIZE
        examples_by_output = defaultdict(list)
        for example in itertools.islice(eligible, pool_size):
            examples_by_output[example.y].append(example)
        rounds = itertools.zip_longest(*examples_by_output.values())
        interleaved = filter(None, itertools.chain.from_iterable(rounds))
        return list(itertools.islice(interleaved, count))

    def iter_values(self, tree: Tree, input_rows: Iterable[Inputs]) -> Iterator[Pair]:
        """Yield the value of `tree` on each of `input_rows`.

        The values are cached, because every program size is enumerated from the same terminals.
        """
        values = self._value_cache.setdefault(tree, {})
        for inputs in input_rows:
            if (value := values.get(inputs)) is None:
                value = self.evaluate_tree(tree, inputs)
                values[inputs] = value
            yield value

    def evaluate_tree(self, tree: Tree, inputs: Inputs) -> Pair:
        """Return the value of `tree` on `inputs`, computed in Python with cached calls."""

        def evaluate_node(node: Tree, arguments: list[Pair]) -> Pair:
            if not isinstance(node, Call):
                return make_evaluator(node)(inputs)
            for argument in arguments:
                if not has_value(argument):
                    return argument
            return self._evaluate_call(node.callee, tuple(arguments))

        return fold_tree(tree, evaluate_node)

    def _evaluate_call(self, callee: Callee, arguments: Inputs) -> Pair:
        """Call `callee` under tighter limits than a user's call, and cache the result."""
        if (result := self._call_cache.get((callee, arguments))) is not None:
            return result
        max_width = max(self.problem.widths, default=0)
        max_value_bits = _VALUE_GROWTH_FACTOR * max_width + _EXTRA_VALUE_BITS
        with VALUE_BIT_LIMIT.set(max_value_bits), OPERATION_LIMIT.set(_MAX_LOOP_OPERATIONS):
            result = callee.run(*arguments)
        self._call_cache[callee, arguments] = result
        iteration_count = arguments[-1][1] if isinstance(callee, Loop) else 1
        self.budget.charge_steps(STEPS_PER_PYTHON_OPERATION * callee.cost * iteration_count)
        return result
