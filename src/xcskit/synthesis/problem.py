"""The immutable specification of a synthesis problem."""

import functools
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from xcskit.dsl.ast import Input
from xcskit.dsl.clauses import Rules
from xcskit.dsl.examples import Signature
from xcskit.dsl.function import Function
from xcskit.dsl.library import Toolbox
from xcskit.dsl.primitives.base import Primitive
from xcskit.dsl.types import LISTS, Inputs, Pair, Type
from xcskit.dsl.vm.value_arrays import count_required_bits


@dataclass(frozen=True)
class SynthesisProblem:
    """The function to synthesize, and the components that its program may use.

    The labeled examples grow during a search, so they belong to `SearchState`.

    Attributes:
        name: The name of the function.
        signature: Its parameters and result type.
        inputs: Every input on which it must have a value, including those that are held out.
        toolbox: The learned functions that it may call.
        primitives: The primitives that it may call.
        noise: The maximum fraction of wrong labels.
        max_megabytes: The memory limit for stored programs.
        reserved_names: Names that its helper functions must avoid, besides those in `toolbox`.
    """

    name: str
    signature: Signature
    inputs: Sequence[Inputs]
    toolbox: Toolbox
    primitives: Sequence[Primitive]
    noise: float = 0.0
    max_megabytes: float = 1000.0
    reserved_names: Collection[str] = ()

    @functools.cached_property
    def bit_string_parameters(self) -> list[Input]:
        parameters = self.signature.parameters
        return [parameter for parameter in parameters if parameter.result is Type.BITS]

    @functools.cached_property
    def widths(self) -> list[int]:
        """The distinct lengths of the first bit-string argument, in ascending order."""
        if not self.bit_string_parameters:
            return []
        index = self.bit_string_parameters[0].index
        return sorted({inputs[index][1] for inputs in self.inputs})

    def has_primitives(self, *names: str) -> bool:
        """Return whether the built-in primitives with these `names` are all available."""
        available = {primitive.name for primitive in self.primitives if primitive.is_built_in}
        return available.issuperset(names)

    def make_function(self, rules: Rules) -> Function:
        """Return a function with these `rules`, and the problem's name and signature."""
        return Function(self.name, *self.signature, rules)

    def count_required_bits(self, inputs: Inputs, output: Pair = (0, 1)) -> int:
        """Return the bit length of the widest value or list element in `inputs` and `output`."""
        value_types = (*self.signature.arguments, self.signature.result)
        bit_counts: list[int] = []
        for value, value_type in zip((*inputs, output), value_types):
            if value_type in LISTS:
                bit_counts += [count_required_bits(element, False) for element in value[0]]
            else:
                bit_counts.append(count_required_bits(value, value_type is Type.BITS))
        return max(bit_counts, default=0)
