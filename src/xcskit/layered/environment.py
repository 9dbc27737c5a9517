"""A layer as a single-step reinforcement-learning problem."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from xcskit._jit import component
from xcskit._jit.arrays import copy_into
from xcskit._jit.random import below
from xcskit._utils.typing import Array, FloatArray, IntArray, RngState
from xcskit.dsl.examples import Example, Signature, are_values_close
from xcskit.dsl.types import Type, compact_value
from xcskit.dsl.vm.input_encoding import encode_inputs
from xcskit.lcs.protocols import TERMINATED, CompiledEnvironment


@component(CompiledEnvironment)
class LayerEnvironment(NamedTuple):
    """Presents one example's input per episode, and rewards its output with 1 and others with 0.

    The examples are sorted by the length of their observations.

    Attributes:
        has_real_output: Whether outputs are compared within a tolerance.
        observations: The concatenated results of `encode_inputs`, one digit per element.
        offsets: Shape (example_count + 1,). The start of each observation, and then the end.
        group_starts: The index of the first example of each length, and then example_count.
        outputs: Shape (example_count, 2). The `compact_value` of each expected output.
        example_index: Shape (1,). The example of the current episode.
        rng: The state of the generator that samples it.
    """

    has_real_output: bool
    observations: IntArray
    offsets: IntArray
    group_starts: IntArray
    outputs: IntArray
    example_index: IntArray
    rng: RngState

    @classmethod
    def from_examples(cls, examples: Sequence[Example], signature: Signature) -> Self:
        """Return the environment of `examples`, whose `signature` must have no list argument."""
        has_real_output = signature.result is Type.REAL
        argument_types = signature.arguments
        encoded_examples = [
            (encode_inputs(inputs, argument_types), compact_value(output, has_real_output))
            for inputs, output in examples
        ]
        encoded_examples.sort(key=lambda example: len(example[0]))
        digits = "".join(observation for observation, _ in encoded_examples)
        lengths = [len(observation) for observation, _ in encoded_examples]
        _, first_indices = np.unique(lengths, return_index=True)
        return cls(
            has_real_output=has_real_output,
            observations=np.frombuffer(digits.encode(), np.uint8) - ord("0"),
            offsets=np.array([0, *itertools.accumulate(lengths)]),
            group_starts=np.append(first_indices, len(examples)),
            outputs=np.array([output for _, output in encoded_examples], np.int64),
            example_index=np.zeros(1, np.int64),
            rng=np.zeros(1, np.uint64),
        )

    def reset(self, seed: int) -> None:
        """Sample an example: uniformly over lengths in half of the episodes, else over examples."""
        self.rng[0] = seed
        group_index = below(self.rng, len(self.group_starts) - 1)
        start = self.group_starts[group_index]
        end = self.group_starts[group_index + 1]
        if below(self.rng, 2):
            start = 0
            end = len(self.outputs)
        self.example_index[0] = start + below(self.rng, end - start)

    def observe(self, x: Array) -> int:
        index = self.example_index[0]
        observation = self.observations[self.offsets[index] : self.offsets[index + 1]]
        copy_into(x, observation)
        return len(observation)

    def step(self, action: Array, reward: FloatArray) -> int:
        expected = self.outputs[self.example_index[0]]
        reward[0] = are_values_close(
            (action[0], action[1]), (expected[0], expected[1]), self.has_real_output
        )
        return TERMINATED

    def rescale(self, reward: FloatArray) -> None:
        """Do nothing, because a reward is already 0 or 1."""
