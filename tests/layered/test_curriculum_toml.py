import contextlib

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from xcskit.exceptions import InputError
from xcskit.layered.curriculum_toml import read_curriculum

ENTRY = '[[layer]]\nname = "f"\nexamples = "f.csv"\n'
KEYS = ["name", "examples", "check_examples", "input", "output", "input_type", "output_type", "x.y"]
STRING_VALUES = ['"f.csv"', '""', '"bits"', '"int"', '"y"', '"."', '"a\\u0000"', '"']
VALUES = [*STRING_VALUES, "1", "[]", "{}", "true"]


def read_text(directory, text, table="x,y\n01,1\n10,0\n"):
    """Return the layers of the curriculum `text`, beside a file f.csv that contains `table`."""
    (directory / "f.csv").write_text(table)
    (directory / "curriculum.toml").write_text(text)
    return read_curriculum(directory / "curriculum.toml")


def test_entry_becomes_a_layer_with_the_examples_of_its_table(tmp_path):
    (layer,) = read_text(tmp_path, ENTRY + "noise = 0.1")
    assert layer.name == "f"
    assert [bits for bits, _ in layer.examples] == ["01", "10"]
    assert layer.check_examples == ()
    assert layer.noise == 0.1


def test_layers_are_in_the_order_of_the_file(tmp_path):
    layers = read_text(tmp_path, ENTRY.replace('"f"', '"g"') + ENTRY)
    assert [layer.name for layer in layers] == ["g", "f"]


def test_check_examples_are_read_from_a_second_table(tmp_path):
    (tmp_path / "check.csv").write_text("x,y\n0110,1\n")
    (layer,) = read_text(tmp_path, ENTRY + 'check_examples = "check.csv"')
    assert [bits for bits, _ in layer.check_examples] == ["0110"]
    assert len(layer.examples) == 2


def test_reader_options_select_and_parse_the_columns(tmp_path):
    options = (
        'sep = "|"\ninput = "word"\noutput = "sum"\ninput_type = "hex"\noutput_type = "number"'
    )
    (layer,) = read_text(tmp_path, ENTRY + options, table="sum|word|note\n10|0a|x\n11|f1|y\n")
    assert layer.examples == (("00001010", 10), ("11110001", 11))
    assert layer.columns == ("word",)
    assert layer.output_column == "sum"
    assert layer.hexadecimal == (0,)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ENTRY + 'output_type = "int"', "choose from 'bits', 'hex', 'bool', 'number'"),
        (ENTRY + 'input_type = ["bits", "bitz"]', "no input_type 'bitz'; did you mean 'bits'"),
        (ENTRY + 'check_examples = "C:\\Users\\x.csv"', "write / instead of"),
        (ENTRY + 'check_examples = ""', "check_examples"),
        (ENTRY + 'sep = "ab"', "`sep` must be"),
        (ENTRY + "noize = 0.1", "unknown field `noize`"),
        ("", "missing required field `layer`"),
        pytest.param("a" + ".a" * 40_000 + "=1", "line 1: .*2,000 .*got 80,003", id="long line"),
        pytest.param("#\n" * 500_001, "limit of 1,000,000 characters", id="long file"),
        pytest.param("a=" + "[" * 1500, "not a TOML curriculum", id="deep nesting"),
    ],
)
def test_invalid_curriculum_raises_input_error(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_text(tmp_path, text)


@given(st.dictionaries(st.sampled_from(KEYS), st.sampled_from(VALUES), max_size=3))
def test_any_entry_gives_a_layer_or_a_user_error(tmp_path_factory, overrides):
    entry = {"name": '"f"', "examples": '"f.csv"'} | overrides
    text = "[[layer]]\n" + "".join(f"{key} = {value}\n" for key, value in entry.items())
    with contextlib.suppress(InputError, OSError):
        (layer,) = read_text(tmp_path_factory.mktemp("curriculum"), text)
        assert len(layer.examples) == 2


def test_sheet_may_be_a_number(tmp_path):
    with pd.ExcelWriter(tmp_path / "f.xlsx") as writer:
        for name, outputs in (("first", [2, 3]), ("second", [4, 5])):
            pd.DataFrame({"n": [7, 8], "y": outputs}).to_excel(writer, sheet_name=name, index=False)
    (layer,) = read_text(tmp_path, ENTRY.replace("csv", "xlsx") + "sheet = 2")
    assert layer.examples == ((7, 4), (8, 5))


def test_invalid_decimal_lists_the_accepted_values(tmp_path):
    with pytest.raises(InputError, match=r"`decimal` must be '\.' or ','; got 'x'"):
        read_text(tmp_path, ENTRY + 'decimal = "x"')
