import pytest
from support.formulas import BITS, LENGTH, ONES, N, make_ambiguous_majority, make_function

from xcskit.dsl.ast import Call, Input, make_call
from xcskit.dsl.function import FunctionMetadata
from xcskit.dsl.library import Toolbox
from xcskit.dsl.types import Type
from xcskit.exporters.function_summary import (
    explain_function,
    format_dependencies,
    summarize_function,
)

VALIDATED = FunctionMetadata(
    instance_count=1200, seconds=0.084, checked_count=458, checked_lengths=(3, 4, 5, 20)
)


def make_prefix(half_metadata):
    half = make_function(make_call("divide", LENGTH, 2), "half", metadata=half_metadata)
    body = make_call("head", BITS, Call(half, (BITS,)))
    return make_function(body, "prefix", metadata=VALIDATED)


def get_validation_line(function):
    return explain_function(function).splitlines()[-1].strip()


def test_explain_function_shows_dependencies_expansion_and_validation():
    assert explain_function(make_prefix(VALIDATED)).splitlines() == [
        "prefix(bits) = head(bits, half(bits))",
        "  where",
        "    half(bits) = length(bits) / 2",
        "  expanded to axioms",
        "    prefix(bits) = head(bits, length(bits) / 2)",
        "  passed 458 unseen inputs of 3-5, 20 bits",
    ]


def test_explain_function_does_not_expand_a_predefined_function():
    assert "expanded" not in explain_function(make_prefix(FunctionMetadata(is_predefined=True)))


def test_explain_function_reports_an_expansion_that_is_too_large():
    double = make_function(make_call("add", N, N), "double", (N,))
    tree = N
    for _ in range(30):
        tree = Call(double, (tree,))
    text = explain_function(make_function(tree, parameters=(N,)))
    assert "(not shown: a function may expand to at most 100,000 operations" in text


def test_explain_function_lists_alternatives_and_warnings():
    metadata = FunctionMetadata(instance_count=16, warnings=("add wider examples",))
    assert explain_function(make_ambiguous_majority(metadata=metadata)).splitlines()[1:] == [
        "  rivals, which fit the examples too; a call fails where one disagrees",
        "    ones(bits) > 2",
        "  fits its 16 examples, of which none was held out",
        "  Note: add wider examples.",
    ]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, "passed 8 unseen inputs"),
        ({"error_count": 2}, "passed 8 unseen inputs, except 2 attributed to label noise"),
        (
            {"is_exhaustive": True, "checked_lengths": (3,)},
            "correct on all 8 inputs of 3 bits, none of them unseen",
        ),
        ({"checked_lengths": tuple(range(1, 15, 2))}, "passed 8 unseen inputs of 1-13 bits"),
    ],
)
def test_validation_line_describes_the_metadata(fields, expected):
    function = make_function(ONES, metadata=FunctionMetadata(checked_count=8, **fields))
    assert get_validation_line(function) == expected


@pytest.mark.parametrize(
    ("argument_type", "lengths", "suffix"),
    [(Type.REALS, (2, 3), "of 2-3 numbers"), (Type.INT, (-1, 0, 1, 5), "(-1 to 1, 5)")],
)
def test_validation_line_has_the_unit_of_the_argument(argument_type, lengths, suffix):
    parameter = Input(argument_type)
    metadata = FunctionMetadata(checked_count=8, checked_lengths=lengths)
    function = make_function(parameter, parameters=(parameter,), metadata=metadata)
    assert get_validation_line(function) == f"passed 8 unseen inputs {suffix}"


def test_summarize_function_omits_a_validated_dependency():
    assert summarize_function(make_prefix(VALIDATED)).splitlines() == [
        "prefix(bits) = head(bits, half(bits))",
        "    1,200 instances, 0.08 s; passed 458 unseen inputs of 3-5, 20 bits",
    ]


def test_summarize_function_shows_a_generated_dependency():
    lines = summarize_function(make_prefix(FunctionMetadata())).splitlines()
    assert lines[1] == "    half(bits) = length(bits) / 2"


def test_summarize_function_omits_the_cost_of_a_reused_function():
    assert "\n    kept; passed 458" in summarize_function(make_prefix(VALIDATED), True)


def test_format_dependencies_lists_only_callers():
    assert format_dependencies(Toolbox([make_prefix(VALIDATED)])) == "prefix builds on half"
