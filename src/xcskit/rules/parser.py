"""Parses the text of a rule set, printed or handwritten, line by line.

2 terms for price. Add up those that apply.         (the header)
Start: 10, kept from 0 to 50                        (the intercepts and the limits)
  1. if age > 60 and smoker then +2  [40 rows]      (the rules, optionally numbered)
  2. shape of dose: +0 at 1, +3 at 5
"""

import re

from msgspec.structs import astuple, replace

from xcskit._utils.validation import require_type
from xcskit.exceptions import InputError
from xcskit.rules.additive import EXACT_FIT_SENTENCE
from xcskit.rules.checksum import compute_checksum, split_checksum
from xcskit.rules.data import RuleSetData, is_binary_classifier
from xcskit.rules.decision_list import FIRST_MATCH_PHRASE, require_default_last
from xcskit.rules.dispatch import make_rule_model
from xcskit.rules.distinct_categories import DISTINCT_CATEGORIES_PHRASE
from xcskit.rules.lexer import TokenStream
from xcskit.rules.policy_declarations import (
    infer_input_names,
    make_input_features,
    parse_declaration,
)
from xcskit.rules.symbol_table import SymbolTable
from xcskit.rules.term_parser import TermParser
from xcskit.rules.terms import Rule

MAX_TEXT_LENGTH = 2_000_000

_MAX_QUOTED_LINE_LENGTH = 80
# Comments, and the lines that a printed estimator and the `fit` command put around the rules.
_IGNORED_PREFIXES = ("#", "Left out as", "Screened out", "Saved in", "Held-out")
_HEADER_PREFIX = re.compile(r"[\d,]+ (term|rule)s? for ")
_RULE_NUMBER = re.compile(r"^\d+\.\s+")
_MISSING_HEADER_MESSAGE = "the rules must start with a header, such as '2 terms for price.'"
_EMPTY_TEMPLATE = RuleSetData(
    features=(), outputs=(), is_classifier=False, base=(), rules=(), has_feature_names=True
)


def parse_rule_set(text: str, template: RuleSetData | None) -> RuleSetData:
    """Return the fields that `parse_rule_text` parses, whether or not `text` was edited."""
    data, _ = parse_rule_text(text, template)
    return data


def parse_rule_text(text: str, template: RuleSetData | None) -> tuple[RuleSetData, bool]:
    """Parse the text of a rule set.

    Args:
        text: A header, an optional "Start:" line or a policy's declarations, and a line per rule.
        template: Supplies the features and the fields that `text` omits, including the header,
            but not the rules.

    Returns:
        The fields, which have not been checked for consistency; and whether `text` is known to be
        edited, since it lacks its header or does not match its checksum.

    Raises:
        InputError: If `text` is too long or invalid. The message quotes the invalid line.
    """
    require_type("text", text, str, "a string")
    if len(text) > MAX_TEXT_LENGTH:
        raise InputError(
            f"the rules may have at most {MAX_TEXT_LENGTH:,} characters; got {len(text):,}"
        )
    parser = _LineParser(template)
    data = parser.parse_text(text)
    if data.first_match and parser.has_declared_features:
        require_default_last(data.rules)
    elif data.first_match:
        input_names = infer_input_names([feature.name for feature in data.features])
        features = make_input_features(input_names)
        data = _LineParser(replace(data, features=features)).parse_text(text)
    return data, parser.is_edited


class _LineParser:
    """Accumulates the fields, the features and the rules that the lines define."""

    def __init__(self, template: RuleSetData | None) -> None:
        self._has_header = template is not None
        # Unlike a RuleSet, a RuleSetData may be inconsistent between one line and the next.
        self._data = _EMPTY_TEMPLATE if template is None else RuleSetData(*astuple(template))
        self._symbols = self._make_symbol_table()
        self._rules: list[Rule] = []
        self._lines: list[str] = []  # without comments and the checksum
        self._checksum: str | None = None

    @property
    def is_edited(self) -> bool:
        """Whether the text lacks its header, or does not match its checksum."""
        if self._checksum is not None:
            return self._checksum != compute_checksum(self._lines)
        return not any(map(_HEADER_PREFIX.match, self._lines))

    @property
    def has_declared_features(self) -> bool:
        """Whether the template or a declaration has supplied the features."""
        return bool(self._data.features)

    def parse_text(self, text: str) -> RuleSetData:
        for line_number, raw_line in enumerate(text.splitlines(), 1):
            line = raw_line.strip()
            try:
                self._parse_line(line)
            except ValueError as error:  # not only InputError: pandas converts the dates
                quoted_line = repr(line[:_MAX_QUOTED_LINE_LENGTH])
                raise InputError(
                    f"line {line_number} of the rules, {quoted_line}: {error}"
                ) from None
        self._require_header()
        data = replace(self._data, features=tuple(self._symbols.features), rules=tuple(self._rules))
        if data.first_match and (bounds := data.limits or data.action_ranges):
            return replace(data, base=tuple(float(low) for low, _ in bounds))
        return data

    def _parse_line(self, line: str) -> None:
        if not line or line.startswith(_IGNORED_PREFIXES):
            return
        if _HEADER_PREFIX.match(line):
            header, self._checksum = split_checksum(line)
            self._lines.append(header)
            data_with_header = _parse_header(header, self._data)
            self._data = replace(data_with_header, has_checksum=self._checksum is not None)
            self._has_header = True
            return
        self._lines.append(line)
        self._require_header()
        tokens = TokenStream(line)
        if tokens.skip_phrase("start :"):
            self._data = _parse_intercepts(tokens, self._data)
        elif tokens.skip_phrase(DISTINCT_CATEGORIES_PHRASE):
            TermParser(tokens, self._symbols, "membership").parse_condition()  # adds the categories
        elif self._data.first_match and (data := parse_declaration(tokens, self._data)):
            if self._rules:
                raise InputError("a declaration must precede the first rule")
            self._data = data
            self._symbols = self._make_symbol_table()
        else:
            tokens = TokenStream(_RULE_NUMBER.sub("", line))
            self._rules.append(make_rule_model(self._data).parse_rule(tokens, self._symbols))
        if tokens.remaining_count:
            raise tokens.make_syntax_error("the end of the line")

    def _make_symbol_table(self) -> SymbolTable:
        data = self._data
        return SymbolTable(data.features, data.has_feature_names or data.first_match)

    def _require_header(self) -> None:
        if not self._has_header:
            raise InputError(_MISSING_HEADER_MESSAGE)


def _parse_header(line: str, data: RuleSetData) -> RuleSetData:
    """Return `data` updated from a line such as "2 terms for price. Add up those that apply."."""
    _, _, subject = line.partition(" for ")
    tokens = TokenStream(subject)
    names: list[str] = []
    limits = []
    while not names or tokens.skip_phrase(",", ";"):
        names.append(tokens.read_name())
        if tokens.skip_phrase(", kept from"):
            limits.append(_parse_limit(tokens))
    tokens.skip_phrase(".")
    data = replace(
        data,
        outputs=tuple(names),
        limits=tuple(limits),
        is_classifier=False,
        first_match=tokens.skip_phrase(FIRST_MATCH_PHRASE),
        is_exact=line.endswith(EXACT_FIT_SENTENCE),
    )
    data = make_rule_model(data).parse_header_suffix(tokens)
    return replace(data, base=(0.0,) * len(data.outputs))


def _parse_intercepts(tokens: TokenStream, data: RuleSetData) -> RuleSetData:
    """Return `data` updated from what follows "Start:", such as "low +0.5; high -1"."""
    is_binary = is_binary_classifier(data)
    has_names = len(data.outputs) != 1 and not is_binary
    names = []
    intercepts: list[float] = []
    limits = []
    while not intercepts or tokens.skip_phrase(";"):
        if has_names:
            names.append(tokens.read_name())
        intercepts.append(tokens.read_number())
        if tokens.skip_phrase(", kept from"):
            limits.append(_parse_limit(tokens))
    if is_binary:
        intercepts.insert(0, 0.0)  # only the second class has a score
    outputs = tuple(names) if has_names else data.outputs
    return replace(data, outputs=outputs, base=tuple(intercepts), limits=tuple(limits))


def _parse_limit(tokens: TokenStream) -> tuple[float, float]:
    """Parse "MINIMUM to MAXIMUM"."""
    minimum = tokens.read_number()
    tokens.require_phrase("to")
    return minimum, tokens.read_number()
