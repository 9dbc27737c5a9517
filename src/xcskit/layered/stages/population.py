"""Stages that evolve a population: XCSCFA with type-fitting code fragments as its actions."""

import math
from collections.abc import Iterator, Sequence
from typing import override

import numpy as np

from xcskit._utils.typing import FloatArray
from xcskit.dsl.clauses import Rules
from xcskit.dsl.examples import Example
from xcskit.dsl.function import Function
from xcskit.dsl.types import Pair
from xcskit.dsl.vm.input_encoding import encode_inputs
from xcskit.dsl.vm.interpreter import enable_python_fallback
from xcskit.dsl.vm.symbol_table import SymbolTable
from xcskit.layered.compaction import (
    find_lookup_table,
    find_rule_cover,
    remove_unreachable_rules,
    simplify_action,
)
from xcskit.layered.environment import LayerEnvironment
from xcskit.layered.stages.base import Stage, StageUsage, TimeoutCheck
from xcskit.lcs.actions.fragment import FragmentActions
from xcskit.lcs.config import Task
from xcskit.lcs.engine.learner import Learner
from xcskit.lcs.engine.runner import run_episodes
from xcskit.lcs.engine.state import make_inference_copy, require_component
from xcskit.lcs.gp.rule_extraction import list_reliable_rules
from xcskit.lcs.system import System
from xcskit.synthesis.validation.holdout import HoldoutValidator

_MIN_ROUND_INSTANCES = 32
_ROUND_GROWTH = 0.25  # a round has this fraction of the instances that the population has seen
_SCREENING_SAMPLE_SIZE = 64  # the last training examples, which a candidate must fit first
_LOOKUP_TABLE_SAMPLE_SIZE = 2048
_BEST_CANDIDATE_COUNT = 10

# The estimate of accuracy.
_MAX_TEST_EXAMPLES = 1000
_TEST_EPISODES_PER_EXAMPLE = 8
_MAX_TEST_EPISODES = 400


class PopulationStage(Stage):
    """Trains a classifier system, and proposes its reliable rules after each round.

    Args:
        name: The name of the layer.
        validator: The layer's examples. Their labels reach the population only as rewards.
        system: The classifier system, whose action must be a FragmentAction.
        symbol_table: The functions and leaves of its code fragments.
        rng: Seeds each new population.
        simplify_actions: Whether to propose a simplified form of each candidate first.
        possible_outputs: The `compact_value` of every output, if these are few. Only a classifier
            whose action is among them joins the match set.
        restart_interval: The number of instances after which the population is replaced by an
            empty one. It doubles at each restart.
    """

    def __init__(
        self,
        name: str,
        validator: HoldoutValidator,
        system: System,
        symbol_table: SymbolTable,
        rng: np.random.Generator,
        *,
        simplify_actions: bool = True,
        possible_outputs: tuple[Pair, ...] = (),
        restart_interval: float = math.inf,
    ) -> None:
        self._name = name
        self._validator = validator
        self._signature = validator.signature
        self._system = system
        self._symbol_table = symbol_table
        self._rng = rng
        self._simplify_actions = simplify_actions
        self._possible_outputs = possible_outputs
        self._restart_interval = restart_interval
        self._learner: Learner | None = None
        self._instances_since_restart = 0
        self._instance_count = 0
        self._evaluation_count = 0
        self._tried_rules: set[Rules] = set()

    @property
    @override
    def usage(self) -> StageUsage:
        return StageUsage(self._instance_count, self._instance_count, self._evaluation_count)

    @override
    def run_round(self, max_budget: int, is_timed_out: TimeoutCheck) -> Iterator[Function]:
        if self._instances_since_restart >= self._restart_interval:
            self._restart_population()
        round_size = max(_MIN_ROUND_INSTANCES, int(_ROUND_GROWTH * self._instances_since_restart))
        self._train_population(min(round_size, max_budget), is_timed_out)
        for rules in self._iter_candidate_rules():
            yield self._make_function(rules)

    @override
    def estimate_accuracy(self) -> float:
        """Return the mean reward of greedy actions, on held-out examples if there are any."""
        examples = (self._validator.holdout or self._validator.training)[:_MAX_TEST_EXAMPLES]
        episode_count = min(_TEST_EPISODES_PER_EXAMPLE * len(examples), _MAX_TEST_EPISODES)
        learner = make_inference_copy(self._get_learner())
        return float(self._collect_rewards(learner, examples, episode_count, learn=False).mean())

    @override
    def list_best_candidates(self) -> list[Function]:
        """Return a function for each of the rules with the highest predicted payoff."""
        rules = list_reliable_rules(self._get_learner(), top_count=_BEST_CANDIDATE_COUNT)
        return [self._make_function((rule,)) for rule in rules]

    def _get_training_examples(self) -> list[Example]:
        return self._validator.training

    def _get_learner(self) -> Learner:
        """Return the learner. It is built on first use, because most stages never start."""
        if self._learner is None:
            examples = self._get_training_examples() + self._validator.holdout
            argument_types = self._signature.arguments
            max_length = max(len(encode_inputs(inputs, argument_types)) for inputs, _ in examples)
            task = Task(
                inputs=max(max_length, 1),
                binary=True,
                symbol_table=self._symbol_table,
                possible_outputs=self._possible_outputs,
            )
            self._learner = self._system.build(task, self._rng)
        return self._learner

    def _restart_population(self) -> None:
        """Discard the population, in which special cases may have displaced the general rule."""
        self._learner = None
        self._instances_since_restart = 0
        self._restart_interval *= 2

    def _train_population(self, instance_count: int, is_timed_out: TimeoutCheck) -> None:
        learner = self._get_learner()
        registers = require_component(learner, FragmentActions).interpreter.registers
        initial_evaluation_count = int(registers.evaluation_count)
        examples = self._get_training_examples()
        rewards = self._collect_rewards(
            learner, examples, instance_count, learn=True, is_timed_out=is_timed_out
        )
        self._instances_since_restart += len(rewards)
        self._instance_count += len(rewards)
        self._evaluation_count += int(registers.evaluation_count) - initial_evaluation_count

    def _collect_rewards(
        self,
        learner: Learner,
        examples: Sequence[Example],
        episode_count: int,
        *,
        learn: bool,
        is_timed_out: TimeoutCheck = lambda: False,
    ) -> FloatArray:
        """Run episodes on `examples`, and re-raise any exception of a user's primitive."""
        environment = LayerEnvironment.from_examples(examples, self._signature)
        interpreter = require_component(learner, FragmentActions).interpreter
        with enable_python_fallback(interpreter) as errors:
            rewards, _ = run_episodes(
                learner,
                environment,
                episode_count,
                learn=learn,
                should_stop=lambda *_: bool(errors) or is_timed_out(),
            )
        if errors:
            raise errors[0]
        return rewards

    def _make_function(self, rules: Rules) -> Function:
        return Function(self._name, *self._signature, rules)

    def _iter_candidate_rules(self) -> Iterator[Rules]:
        """Yield each new compaction of the population that fits the latest counterexamples."""
        validator = self._validator
        for rules in self._iter_compactions():
            if rules in self._tried_rules:
                continue
            self._tried_rules.add(rules)
            sample = validator.failed_checks + validator.training[-_SCREENING_SAMPLE_SIZE:]
            if not validator.is_consistent(self._make_function(rules), sample):
                continue
            if self._simplify_actions:
                simplified_rules = self._simplify_rules(rules)
                yield remove_unreachable_rules(
                    simplified_rules, self._signature, validator.training
                )
            yield remove_unreachable_rules(rules, self._signature, validator.training)

    def _iter_compactions(self) -> Iterator[Rules]:
        """Yield each reliable, maximally general rule alone, and then a cover by several rules."""
        rules = list_reliable_rules(self._get_learner())
        yield from ((rule,) for rule in rules if not rule.conditions)
        # Until a restart is due, the GA may still replace several rules by one general rule.
        is_too_early = self._instances_since_restart < self._restart_interval < math.inf
        if is_too_early or not any(rule.conditions for rule in rules):
            return
        if cover := find_rule_cover(rules, self._signature, self._validator.training):
            yield cover

    def _simplify_rules(self, rules: Rules) -> Rules:
        examples = self._validator.training
        fragments = self._symbol_table.fragments
        return tuple(simplify_action(rule, self._signature, examples, fragments) for rule in rules)


class LookupTableStage(PopulationStage):
    """Evolves conditions for constant actions, as XCS does, and so can learn an irregular table."""

    is_lookup_table = True

    @override
    def _get_training_examples(self) -> list[Example]:
        validator = self._validator
        return validator.all_examples if validator.is_complete else validator.training

    @override
    def _iter_candidate_rules(self) -> Iterator[Rules]:
        rules = list_reliable_rules(self._get_learner())
        sample = self._get_training_examples()[-_LOOKUP_TABLE_SAMPLE_SIZE:]
        if table := find_lookup_table(rules, self._signature, sample):
            yield table
