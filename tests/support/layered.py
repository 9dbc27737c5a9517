"""Layers, functions and a scripted stage for the tests of layered learning."""

import numpy as np
from support.synthesis import BITS, label_inputs, list_all_strings

from xcskit.dsl.ast import make_call
from xcskit.layered.layer import Layer
from xcskit.layered.stages.base import Stage, StageUsage

ONES = make_call("ones", BITS)
LENGTH = make_call("length", BITS)
ZEROS = make_call("subtract", LENGTH, ONES)


def count_ones(bits):
    return bits.count("1")


def count_zeros(bits):
    return bits.count("0")


def make_layer(oracle, name="f", widths=(3, 4, 5), **options):
    """Return a layer whose examples are all bit strings of `widths`, labeled by `oracle`."""
    return Layer(name, examples=label_inputs(oracle, list_all_strings(*widths)), **options)


def make_validator(oracle, **options):
    return make_layer(oracle, **options).exam(np.random.default_rng(0))


class ScriptedStage(Stage):
    """Uses up to `round_size` instances per round, and two evaluations per instance.

    It proposes `candidates` in every round, once it has used `required_budget`.
    """

    def __init__(self, candidates=(), *, round_size=100, required_budget=0, accuracy=0.5):
        self.candidates = list(candidates)
        self.round_size = round_size
        self.required_budget = required_budget
        self.accuracy = accuracy
        self.round_budgets = []
        self.instance_count = 0

    @property
    def usage(self):
        return StageUsage(self.instance_count, self.instance_count, 2 * self.instance_count)

    def run_round(self, max_budget, is_timed_out):
        self.round_budgets.append(max_budget)
        self.instance_count += min(self.round_size, max_budget)
        if self.instance_count >= self.required_budget:
            yield from self.candidates

    def estimate_accuracy(self):
        return self.accuracy

    def list_best_candidates(self):
        return self.candidates
