import numpy as np
import pytest

from xcskit.exceptions import InputError, InputNote
from xcskit.schema.table import TypedTable

COUNTER = np.arange(40)
SORTED_CLASSES = COUNTER // 20
COLLIDING_INTEGERS = [2**53, 2**53 + 1]


def list_names(table):
    return [feature.name for feature in table.features]


def test_from_columns_applies_the_decimal_separator():
    table = TypedTable.from_columns({"x": ["1,234", "5"]}, ",")
    assert table.columns[0].tolist() == [1.234, 5]


def test_len_counts_rows():
    assert len(TypedTable.from_columns({"x": COUNTER})) == 40


def test_from_columns_rejects_integers_that_collide_as_floats():
    with pytest.raises(InputError, match=r"column 'x' has distinct integers above 2\^53"):
        TypedTable.from_columns({"x": COLLIDING_INTEGERS})


def test_from_columns_converts_colliding_identifiers_to_categories():
    table = TypedTable.from_columns({"user_id": COLLIDING_INTEGERS})
    assert table.columns[0].tolist() == list(map(str, COLLIDING_INTEGERS))


def test_new_rows_are_converted_with_the_stored_features():
    table = TypedTable.from_columns({"x": ["1,5"]}).convert_columns([["1,234"]])
    assert table.columns[0].tolist() == [1.234]


def test_new_rows_determine_the_type_of_an_empty_column():
    table = TypedTable.from_columns({"x": [""]}).convert_columns([["8:00"]])
    assert table.features[0].value_type == "time"


def test_new_rows_of_an_identifier_are_discarded():
    table = TypedTable.from_columns({"id": COUNTER}).mask_identifiers([], None)
    assert np.isnan(table.convert_columns([[1, 2]]).columns[0]).tolist() == [True, True]


def test_select_rows_summarizes_only_the_selected_rows():
    table = TypedTable.from_columns({"x": ["oak", "oak", "elm", "elm"]})
    selection = table.select_rows(np.array([2, 3]))
    assert selection.columns[0].tolist() == ["elm", "elm"]
    assert selection.features[0].categories == ("elm",)


def test_mask_identifiers_erases_the_values_with_a_warning():
    table = TypedTable.from_columns({"id": COUNTER, "x": COUNTER})
    with pytest.warns(InputNote, match="identifiers: 'id'. Use `include` to keep a column"):
        masked_table = table.mask_identifiers([], None)
    assert [feature.is_identifier for feature in masked_table.features] == [True, False]
    assert np.isnan(masked_table.columns[0]).all()


@pytest.mark.parametrize(
    ("names", "include", "classes", "expected"),
    [
        (["id", "x"], ["id"], None, ["id", "x"]),
        (["id", "visit", "x"], [], None, ["visit", "x"]),
        (["id", "visit", "x"], [], SORTED_CLASSES, ["x"]),
        (["id", "visit"], [], SORTED_CLASSES, ["visit"]),
    ],
)
def test_drop_identifiers_keeps_included_columns_and_the_last_input(
    names, include, classes, expected
):
    table = TypedTable.from_columns(dict.fromkeys(names, COUNTER))
    masked_table = table.mask_identifiers(include, classes)
    assert list_names(masked_table.drop_identifiers()) == expected


def test_canonical_order_is_independent_of_the_column_order():
    rng = np.random.default_rng(0)
    columns = {name: rng.random(20) for name in "abc"}
    columns |= {"copy": columns["a"], "text": rng.choice(["oak", "elm"], 20)}

    def sort_names(names):
        table = TypedTable.from_columns({name: columns[name] for name in names})
        return [names[index] for index in table.compute_canonical_order()]

    assert sort_names(list(columns)) == sort_names(list(reversed(columns)))
