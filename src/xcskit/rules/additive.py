"""Additive rule models: an output's score is its intercept plus the terms that match.

A classifier's probabilities are the softmax of its scores. Of two classes, the first has the
score 0, so that the score of the second is the log-odds.
"""

import math
from typing import override

import numpy as np
import pandas as pd
from msgspec.structs import replace

from xcskit._utils.model_types import ModelType
from xcskit._utils.text import format_count, format_names
from xcskit._utils.typing import FloatArray
from xcskit.exceptions import InputError
from xcskit.rules.base import RuleModel
from xcskit.rules.data import RuleSetData, is_binary_classifier
from xcskit.rules.formatter import (
    append_limits,
    format_category,
    format_condition,
    format_name,
    format_number,
    format_shape,
    format_signed_number,
)
from xcskit.rules.lexer import TokenStream
from xcskit.rules.term_parser import TermParser
from xcskit.rules.terms import Columns, Predicate, Rule

EXACT_FIT_SENTENCE = "They are right on every row."
_NO_TERMS_SENTENCE = "No term was found that predicts it better than chance."


def compute_softmax(scores: FloatArray) -> FloatArray:
    """Return the softmax of each row of `scores`, shape (row_count, class_count)."""
    exponentials = np.exp(scores - scores.max(axis=1, keepdims=True))
    return exponentials / exponentials.sum(axis=1, keepdims=True)


class AdditiveModel(RuleModel):
    """The rules of a classifier or a regressor, such as "if age > 60 and smoker then +2"."""

    UNCONDITIONAL_PREFIX = ""
    MEMBERSHIP_USAGE = "membership"

    @property
    @override
    def learner_type(self) -> ModelType:
        return ModelType.CLASSIFIER if self.data.is_classifier else ModelType.REGRESSOR

    @property
    @override
    def action_length(self) -> int:
        return 0

    @property
    def output_column_name(self) -> str:
        """The name of the column of a frame that holds output names."""
        return "class" if self.data.is_classifier else "target"

    @property
    def _is_output_named(self) -> bool:
        """Whether the text of a term must name its output."""
        return len(self.data.outputs) > 1 and not is_binary_classifier(self.data)

    @override
    def _apply_rules(self, scores: FloatArray, columns: Columns, row_count: int) -> None:
        for rule in self.data.rules:
            scores[rule.output] += rule.evaluate(columns, row_count)

    @override
    def format_header(self) -> list[str]:
        data = self.data
        if data.is_classifier:
            subject = format_name(data.target)
        else:
            subject = ", ".join(map(format_category, data.outputs))
        sentences = [
            f"{format_count(len(data.rules), 'term')} for {subject}.",
            f"Add up those that apply{self._format_decision_clause()}.",
        ]
        if not data.rules:
            sentences.append(_NO_TERMS_SENTENCE)
        elif data.is_exact:
            sentences.append(EXACT_FIT_SENTENCE)
        return [" ".join(sentences), f"Start: {self._format_intercepts()}"]

    def _format_decision_clause(self) -> str:
        """Format how a classifier's scores determine the class. A regressor has no such clause."""
        data = self.data
        if not is_binary_classifier(data):
            return "; the highest total wins" if data.is_classifier else ""
        negative_class, positive_class = map(format_category, data.outputs)
        base_rate = "" if data.base_rate is None else f" (base rate {100 * data.base_rate:.4g}%)"
        return f", for the log-odds of {positive_class}{base_rate} against {negative_class}"

    def _format_intercepts(self) -> str:
        data = self.data
        if is_binary_classifier(data):
            return format_signed_number(data.base[1])
        format_intercept = format_signed_number if data.is_classifier else format_number
        texts = [format_intercept(intercept) for intercept in data.base]
        if data.is_classifier or len(data.outputs) > 1:
            texts = [f"{format_category(name)} {text}" for name, text in zip(data.outputs, texts)]
        return "; ".join(append_limits(texts, data.limits))

    @override
    def format_effect(self, rule: Rule) -> str:
        texts = [format_shape(self.data.features, shape) for shape in rule.shapes]
        if rule.coefficient or not rule.shapes:
            texts.insert(0, format_signed_number(rule.coefficient))
        effect = "; ".join(texts)
        if self._is_output_named:
            return f"{format_category(self.data.outputs[rule.output])}: {effect}"
        return effect

    @override
    def parse_header_suffix(self, tokens: TokenStream) -> RuleSetData:
        tokens.skip_phrase("add up those that apply")
        # The header of a classifier names its target where that of a regressor names its outputs.
        classifier = replace(self.data, is_classifier=True, target=self.data.outputs[0])
        if tokens.skip_phrase("; the highest total wins"):
            return replace(classifier, outputs=())  # the "Start:" line names the classes
        if not tokens.skip_phrase(", for the log - odds of"):
            return self.data
        positive_class = tokens.read_name()
        base_rate = tokens.read_number() if tokens.skip_phrase("( base rate") else None
        tokens.skip_phrase(")")
        tokens.require_phrase("against")
        negative_class = tokens.read_name()
        return replace(classifier, outputs=(negative_class, positive_class), base_rate=base_rate)

    @override
    def _parse_effect(self, parser: TermParser, predicates: tuple[Predicate, ...]) -> Rule:
        """Parse an effect such as "high: +2; shape of dose: +0 at 1, +3 at 5", or none at all."""
        tokens = parser.tokens
        if tokens.skip_phrase("or"):
            raise InputError("tests must be joined by 'and'; for 'or', write two terms")
        has_effect = tokens.remaining_count > 0
        output_index = self._parse_output(tokens)
        is_output_alone = has_effect and not tokens.remaining_count  # as in "if x > 1 then high"
        coefficient = 1.0 if is_output_alone else 0.0
        shapes = []
        while tokens.remaining_count and tokens.peek_token().text != "[":
            if tokens.skip_phrase("shape of"):
                shapes.append(parser.parse_shape())
            else:
                coefficient += tokens.read_number()
            tokens.skip_phrase(";")
        if is_binary_classifier(self.data) and output_index == 0:
            # Adding to the score of the first class is subtracting from that of the second.
            negated_shapes = tuple(shape.scale_coefficients(-1) for shape in shapes)
            return Rule(predicates, 1, -coefficient, negated_shapes)
        return Rule(predicates, output_index, coefficient, tuple(shapes))

    def _parse_output(self, tokens: TokenStream) -> int:
        """Parse the output name that may start an effect, and return the output's index."""
        outputs = self.data.outputs
        # A class such as 0 is a number token, and is a name only if it is the entire effect.
        is_output_alone = (
            len(outputs) > 1 and tokens.remaining_count == 1 and tokens.peek_token().text in outputs
        )
        if is_output_alone or tokens.is_name_next() or tokens.is_value_followed_by(":"):
            name = tokens.read_name()
            if name not in outputs:
                raise InputError(
                    f"the {self.output_column_name} must be one of {format_names(outputs)}; "
                    f"got {format_names([name])}"
                )
            tokens.skip_phrase(":")
            return outputs.index(name)
        if self._is_output_named and tokens.remaining_count:
            raise tokens.make_syntax_error(f"the name of a {self.output_column_name}")
        return 1 if is_binary_classifier(self.data) else 0

    @override
    def to_frame(self) -> pd.DataFrame:
        data = self.data
        rules = data.rules
        accuracy_column_name = "accuracy" if data.is_classifier else "mean_error"
        holdout_effects = [rule.holdout_effect or (math.nan, math.nan) for rule in rules]
        columns = {
            "condition": [format_condition(data.features, rule) for rule in rules],
            self.output_column_name: [data.outputs[rule.output] for rule in rules],
            "vote": [rule.coefficient for rule in rules],
            "slopes": [self._compute_slopes(rule) for rule in rules],
            "support": [rule.support for rule in rules],
            accuracy_column_name: np.array(
                [rule.accuracy if rule.support else None for rule in rules], float
            ),
            "shape": [self._format_shapes(rule) for rule in rules],
            "held_out_effect": [effect for effect, _ in holdout_effects],
            "standard_error": [standard_error for _, standard_error in holdout_effects],
        }
        if data.is_classifier:
            del columns["slopes"]
        return pd.DataFrame(columns, self._make_frame_index())

    def _format_shapes(self, rule: Rule) -> str:
        return "; ".join(format_shape(self.data.features, shape) for shape in rule.shapes)

    def _compute_slopes(self, rule: Rule) -> dict[str, float]:
        """Return the slope of each shape function that has one segment, by feature name."""
        slopes = {}
        for shape in rule.shapes:
            if len(shape.knots) == 2:
                rise = shape.coefficients[1] - shape.coefficients[0]
                run = shape.knots[1] - shape.knots[0]
                slopes[self.data.features[shape.feature].name] = float(rise / run)
        return slopes
