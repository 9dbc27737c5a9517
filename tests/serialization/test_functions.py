from fractions import Fraction

import msgspec
import pytest
from support.formulas import (
    BITS,
    ONES,
    make_ambiguous_majority,
    make_function,
    make_loop_call,
    mirror,
)
from support.random_trees import ALL_PARAMETERS, generate_functions

import xcskit as xk
from xcskit._utils.model_types import ModelType
from xcskit.dsl.ast import Bit, Call, Constant, make_call
from xcskit.dsl.function import FunctionMetadata
from xcskit.dsl.library import Toolbox
from xcskit.exceptions import InputError, ModelFileError
from xcskit.serialization.functions import (
    dump_model,
    get_primitives,
    restore_model,
    restore_toolbox,
)
from xcskit.serialization.protocols import MissingDependencyError

MIRRORED = make_function(Call(mirror, (BITS,)), "mirrored")


def restore_from_json(model_type, stored):
    raw = msgspec.Raw(msgspec.json.encode(stored))
    return restore_model(model_type, raw, primitives=(), env=None)


def restore_action(tokens, parameter_type="bits"):
    """Restore a function f with an integer result, whose only action is `tokens`."""
    function = {
        "name": "f",
        "parameters": {"a": parameter_type},
        "result": "int",
        "rules": [{"conditions": [], "action": tokens}],
        "metadata": {},
    }
    return restore_from_json(ModelType.FUNCTION, {"user_primitives": {}, "functions": [function]})


@pytest.mark.parametrize(
    ("tree", "tokens"),
    [
        (make_call("add", True, -3), ["primitive:add", True, -3]),
        (Constant.from_value(2**53), [f"number:{2**53}"]),
        (Constant.from_value(Fraction(-37, 100)), ["number:-37/100"]),
        (make_call("concatenate", "", "01"), ["primitive:concatenate", "bits:", "bits:01"]),
        (Bit(3, "a"), ["bit:3"]),
        (Call(mirror, (ALL_PARAMETERS[1],)), ["user:mirror", "input:1"]),
        (
            make_loop_call("map", make_function(ONES, "step"), ALL_PARAMETERS[0]),
            ["map:bits", "function:step", "input"],
        ),
    ],
)
def test_tree_is_stored_as_prefix_tokens(tree, tokens):
    function = make_function(tree, parameters=ALL_PARAMETERS)
    stored = dump_model(function)
    assert stored.functions[-1].rules[0].action == tokens
    assert repr(restore_toolbox(stored, [mirror])["f"]) == repr(function)


@pytest.mark.parametrize("function_count", [30, pytest.param(600, marks=pytest.mark.slow)])
def test_random_functions_survive_a_round_trip(tmp_path, function_count):
    functions = generate_functions(function_count, ALL_PARAMETERS)
    xk.save(Toolbox(functions), tmp_path / "model")
    loaded = xk.load(tmp_path / "model")
    for function in functions:
        assert repr(loaded[function.name]) == repr(function)


def test_function_keeps_its_metadata_alternatives_and_widths():
    metadata = FunctionMetadata(checked_lengths=(4,), warnings=("a warning",))
    function = make_ambiguous_majority(metadata=metadata, widths=(4, 8))
    restored = restore_from_json(ModelType.FUNCTION, dump_model(function))
    assert restored.metadata == metadata
    assert restored.rivals == function.rivals
    assert restored.widths == (4, 8)


def test_model_type_selects_the_toolbox_or_its_last_function():
    stored = dump_model(make_function(Call(make_function(ONES, "inner"), (BITS,)), "outer"))
    assert list(restore_from_json(ModelType.TOOLBOX, stored)) == ["inner", "outer"]
    assert restore_from_json(ModelType.FUNCTION, stored).name == "outer"


def test_function_file_without_a_function_is_rejected():
    with pytest.raises(ModelFileError, match="list of functions is empty"):
        restore_from_json(ModelType.FUNCTION, dump_model(Toolbox()))


def test_get_primitives_includes_those_of_dependencies():
    assert get_primitives(make_function(Call(MIRRORED, (BITS,)))) == [mirror]


def test_user_primitive_must_be_supplied_with_the_stored_signature():
    @xk.primitive
    def mirror(n: int) -> int:
        return -n

    with pytest.raises(MissingDependencyError, match=r"not supplied: mirror\(bits\) -> bits"):
        restore_toolbox(dump_model(MIRRORED), [mirror])


@pytest.mark.parametrize(
    "token",
    ["primitive:eval", "function:f", "input:1", "bits:2", "number:1/0", "bit:-1", "map:text", ""],
)
def test_unknown_token_is_rejected(token):
    with pytest.raises(ModelFileError, match=f"unknown token '{token}'"):
        restore_action([token])


def test_bit_of_a_number_is_rejected():
    with pytest.raises(ModelFileError, match="unknown token 'bit:0'"):
        restore_action(["bit:0"], parameter_type="int")


@pytest.mark.parametrize(
    ("tokens", "message"),
    [
        (["primitive:add", 1], "ends before its last argument"),
        ([1, 0], "unexpected token 0 after the end of a tree"),
        (["primitive:ones", 1], "token 1 has type int; expected bits"),
        (["primitive:floor"] * 150 + [1], "nested more than 150 levels"),
        (["fold:bits", "input"], "unknown token 'input'"),
        (["fold:bits", "primitive:floor"], "fold over bits cannot apply 'floor'"),
    ],
)
def test_malformed_tree_is_rejected(tokens, message):
    with pytest.raises(InputError, match=message):
        restore_action(tokens)
