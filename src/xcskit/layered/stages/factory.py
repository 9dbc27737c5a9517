"""The choice of a layer's stages: the paper's XCSCF* alone, or a portfolio with heuristics."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from xcskit.dsl.ast import Constant, Tree, iter_callees
from xcskit.dsl.function import Function
from xcskit.dsl.library import Toolbox
from xcskit.dsl.primitives.axioms import AXIOMS
from xcskit.dsl.primitives.base import Callee, Primitive, validate_primitives
from xcskit.dsl.primitives.registry import SYNTHESIS_PRIMITIVES
from xcskit.dsl.types import NUMBERS, Pair, Type, compact_value
from xcskit.dsl.vm.symbol_table import SymbolTable
from xcskit.exceptions import InputError
from xcskit.layered.stages.base import ScheduledStage
from xcskit.layered.stages.population import LookupTableStage, PopulationStage
from xcskit.layered.stages.synthesis import SynthesisStage
from xcskit.lcs.actions.fragment import FragmentAction
from xcskit.lcs.conditions.ternary import Ternary
from xcskit.lcs.rule_filter import ReplayFilter
from xcskit.lcs.system import System
from xcskit.synthesis.problem import SynthesisProblem
from xcskit.synthesis.validation.holdout import HoldoutValidator

_ALL_WILDCARDS = Ternary(wildcard_rate=1.0, mutation_rate=0.0)
_MAX_LISTED_OUTPUTS = 8
_MAX_FRAGMENT_DEPTH = 6
_SYNTHESIS_MEGABYTES = 300  # for stored programs
_PAPER_RESTART_INTERVAL = 40_000  # instances of the first population, without heuristics

# The budget that a layer has used when each later stage starts.
_SYNTHESIS_START = 500
_DEEPER_FRAGMENTS_START = 3000
_CONDITIONS_START = 6000
_FULL_TOOLBOX_START = 3000

# A search combines functions in pairs, so it starts with at most this many of the latest.
_MAX_INITIAL_FUNCTIONS = 40

# Expected numbers of bits per condition, which are independent of the input length.
_SPECIFIED_BITS = 1.5
_MUTATED_BITS = 0.5
_TABLE_SPECIFIED_BITS = 5
_MIN_MEAN_LENGTH = 2  # keeps the rates that follow from them in [0, 1]
_MIN_TABLE_WILDCARD_RATE = 0.33  # the paper's P#
_TABLE_POPULATION_SIZE = 4000


@dataclass(frozen=True)
class StageFactory:
    """The settings that all layers of a curriculum share.

    Attributes:
        system: The classifier system from which each population's is derived.
        primitives: The primitives that are available in addition to the axioms.
        use_heuristics: Whether to use the search heuristics that go beyond the paper.
    """

    system: System
    primitives: Sequence[Primitive]
    use_heuristics: bool

    def make_stages(
        self, name: str, validator: HoldoutValidator, toolbox: Toolbox, rng: np.random.Generator
    ) -> list[ScheduledStage]:
        """Return the stages of one layer, in order of priority.

        Args:
            name: The name of the layer.
            validator: The layer's examples.
            toolbox: The learned functions that the stages may reuse.
            rng: Seeds the populations.

        Raises:
            InputError: If the system has no FragmentAction, or the layer requires heuristics.
        """
        if not self.use_heuristics or len(toolbox) <= _MAX_INITIAL_FUNCTIONS:
            return self._make_portfolio(name, validator, toolbox, (), rng)
        latest_functions = Toolbox(list(toolbox.values())[-_MAX_INITIAL_FUNCTIONS:])
        full_synthesis = self._make_synthesis_stage(name, validator, toolbox, ())
        return [
            *self._make_portfolio(name, validator, latest_functions, toolbox.keys(), rng),
            ScheduledStage(full_synthesis, _FULL_TOOLBOX_START),
        ]

    def _make_portfolio(
        self,
        name: str,
        validator: HoldoutValidator,
        toolbox: Toolbox,
        reserved_names: Collection[str],
        rng: np.random.Generator,
    ) -> list[ScheduledStage]:
        """Return the stages that reuse `toolbox`, and give no helper one of `reserved_names`."""
        symbol_table = self._make_symbol_table(validator, toolbox)
        if not isinstance(self.system.action, FragmentAction):
            raise InputError(
                "`system` must have a FragmentAction as its action, as 'xcscf-star' has; "
                f"got {type(self.system.action).__name__}"
            )
        builder = _PopulationBuilder(
            name, validator, self.system, self.system.action, symbol_table, rng
        )
        if not self.use_heuristics:
            return [builder.make_paper_stage()]
        synthesis = self._make_synthesis_stage(name, validator, toolbox, reserved_names)
        if not _is_suitable_for_populations(validator):
            return [ScheduledStage(synthesis)]
        # The first population has a head start only where it is likely to succeed quickly.
        has_simple_input = validator.signature.arguments in ((Type.BITS,), (Type.INT,))
        has_head_start = has_simple_input and all(map(_is_fast_callee, toolbox.values()))
        synthesis_start = _SYNTHESIS_START if has_head_start else 0
        return [ScheduledStage(synthesis, synthesis_start), *builder.iter_heuristic_stages()]

    def _make_symbol_table(self, validator: HoldoutValidator, toolbox: Toolbox) -> SymbolTable:
        """Return the function set and the leaf-node candidates of the layer's code fragments."""
        primitives = validate_primitives([*AXIOMS, *self.primitives, *toolbox.primitives()])
        callees: list[Callee] = [*primitives, *toolbox.values()]
        fragments = toolbox.fragments(validator.signature.parameters)
        if self.use_heuristics:  # a loop runs in Python, which is too slow for a random search
            callees = list(filter(_is_fast_callee, callees))
            fragments = list(filter(_is_fast_tree, fragments))
        return SymbolTable(tuple(callees), toolbox, *validator.signature, tuple(fragments))

    def _make_synthesis_stage(
        self,
        name: str,
        validator: HoldoutValidator,
        toolbox: Toolbox,
        reserved_names: Collection[str],
    ) -> SynthesisStage:
        primitives = [*SYNTHESIS_PRIMITIVES, *self.primitives, *toolbox.primitives()]
        problem = SynthesisProblem(
            name=name,
            signature=validator.signature,
            inputs=[example.x for example in validator.training + validator.holdout],
            toolbox=toolbox,
            primitives=validate_primitives(primitives),
            noise=validator.noise,
            max_megabytes=_SYNTHESIS_MEGABYTES,
            reserved_names=reserved_names,
        )
        return SynthesisStage(problem, validator)


@dataclass(frozen=True)
class _PopulationBuilder:
    """Derives one layer's population stages from the user's `system` and its `action`."""

    name: str
    validator: HoldoutValidator
    system: System
    action: FragmentAction
    symbol_table: SymbolTable
    rng: np.random.Generator

    def make_paper_stage(self) -> ScheduledStage:
        """Return the type-fitting XCSCFA of the paper's section 4.1."""
        signature = self.validator.signature
        if self.validator.noise:
            raise InputError(
                f"layer {self.name!r}: with `aids=False`, `noise` must be 0; "
                f"got {self.validator.noise}"
            )
        if Type.REALS in signature.arguments:
            raise InputError(f"layer {self.name!r}: with `aids=False`, no argument may be a list")
        action = self.action.replace(small_constants=False, root_leaf_rate=0)
        system = self.system.replace(action=action)
        if signature.arguments != (Type.BITS,):
            system = system.replace(condition=_ALL_WILDCARDS)
        # As in any XCS problem, the possible actions are listed if they are few.
        has_real_output = signature.result is Type.REAL
        outputs = _list_possible_outputs(self.validator)
        stage = PopulationStage(
            self.name,
            self.validator,
            system,
            self.symbol_table,
            self.rng,
            simplify_actions=False,
            possible_outputs=tuple(compact_value(output, has_real_output) for output in outputs),
            restart_interval=_PAPER_RESTART_INTERVAL,
        )
        return ScheduledStage(stage)

    def iter_heuristic_stages(self) -> Iterator[ScheduledStage]:
        """Yield searches for one general rule, a deeper one, rules with conditions, and a table."""
        system = self.system.replace(
            condition=_ALL_WILDCARDS,
            screen=ReplayFilter(),
            policy=self.system.policy.replace(skip_refuted=True),
        )
        yield ScheduledStage(self._make_population(system))

        deeper_action = self.action.replace(depth=min(self.action.depth + 1, _MAX_FRAGMENT_DEPTH))
        deeper_system = system.replace(action=deeper_action)
        yield ScheduledStage(self._make_population(deeper_system), _DEEPER_FRAGMENTS_START)

        if self.validator.signature.arguments != (Type.BITS,):
            return
        conditional_system = system.replace(condition=self._make_condition(_SPECIFIED_BITS))
        yield ScheduledStage(self._make_population(conditional_system), _CONDITIONS_START)

        if outputs := _list_possible_outputs(self.validator):
            yield ScheduledStage(self._make_lookup_table(system, outputs), _CONDITIONS_START)

    def _make_population(self, system: System) -> PopulationStage:
        return PopulationStage(self.name, self.validator, system, self.symbol_table, self.rng)

    def _make_lookup_table(self, base_system: System, outputs: Sequence[Pair]) -> LookupTableStage:
        """Return a population with no function set, whose actions are the constant `outputs`."""
        signature = self.validator.signature
        constants = tuple(Constant(output, signature.result) for output in outputs)
        symbol_table = SymbolTable((), self.symbol_table.toolbox, *signature, constants)
        system = base_system.replace(
            condition=self._make_condition(_TABLE_SPECIFIED_BITS, _MIN_TABLE_WILDCARD_RATE),
            action=self.action.replace(mutation_rate=0.0),
            population_size=_TABLE_POPULATION_SIZE,
        )
        return LookupTableStage(self.name, self.validator, system, symbol_table, self.rng)

    def _make_condition(self, specified_bits: float, min_wildcard_rate: float = 0.0) -> Ternary:
        """Return a condition for which covering specifies about `specified_bits` input bits."""
        examples = self.validator.training + self.validator.holdout
        lengths = [self.validator.signature.get_input_length(example.x) for example in examples]
        mean_length = max(float(np.mean(lengths)), _MIN_MEAN_LENGTH)
        return Ternary(
            wildcard_rate=max(1 - specified_bits / mean_length, min_wildcard_rate),
            mutation_rate=_MUTATED_BITS / mean_length,
        )


def _list_possible_outputs(validator: HoldoutValidator) -> list[Pair]:
    """Return the distinct training outputs in ascending order, or none if there are too many."""
    outputs = sorted({example.y for example in validator.training})
    return outputs if len(outputs) <= _MAX_LISTED_OUTPUTS else []


def _is_suitable_for_populations(validator: HoldoutValidator) -> bool:
    """Return whether the labels are exact and sufficient, and the axioms support the types."""
    argument_types = set(validator.signature.arguments)
    has_supported_arguments = argument_types.isdisjoint({Type.REAL, Type.REALS, Type.BOOL})
    # No axiom makes a bit string from numbers.
    has_reachable_result = Type.BITS in argument_types or validator.signature.result in NUMBERS
    has_usable_labels = not validator.noise and not validator.data_error
    return has_supported_arguments and has_reachable_result and has_usable_labels


def _is_fast_callee(callee: Callee) -> bool:
    """Return whether `callee` has no loop or list. A user's primitive always qualifies."""
    if isinstance(callee, Function):
        has_scalar_arguments = set(callee.arguments) <= {Type.BITS, *NUMBERS}
        return has_scalar_arguments and all(map(_is_fast_tree, callee.trees))
    return isinstance(callee, Primitive) and (callee.is_compiled or not callee.is_built_in)


def _is_fast_tree(tree: Tree) -> bool:
    return all(map(_is_fast_callee, iter_callees(tree)))
