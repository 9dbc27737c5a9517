import pytest
from support.input_files import make_text_table

from xcskit.exceptions import InputError
from xcskit.io.examples.literals import parse_bit_string
from xcskit.io.examples.text_column import TextColumn


def test_parse_cells_parses_each_distinct_cell_once():
    parsed_texts = []

    def parse_cell(text):
        parsed_texts.append(text)
        return len(text)

    column = TextColumn.from_table(*make_text_table("x / '01 / 1 / '01"), 0)
    assert column.parse_cells(parse_cell) == [2, 1, 2]
    assert parsed_texts == ["01", "1"]


def test_parse_cells_names_the_first_invalid_cell():
    column = TextColumn.from_table(*make_text_table("x,{} / 0,01 / 0,a / 0,a"), 1)
    with pytest.raises(InputError, match=r"t\.csv, line 3, column '\{\}': expected a bit string"):
        column.parse_cells(parse_bit_string)
