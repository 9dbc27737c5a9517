import pandas as pd
import pytest

from xcskit.cli.target_columns import parse_targets
from xcskit.exceptions import InputError, InputNote


def parse_cells(cells, task=None, **options):
    return parse_targets({"y": pd.Series(cells)}, task, "", **options)["y"]


@pytest.mark.parametrize(
    ("cells", "task", "expected"),
    [
        (["no", "yes"], None, ["no", "yes"]),
        (["0.5", "1.5"], None, ["0.5", "1.5"]),
        (["1", "2", "3"] * 3, None, ["1", "2", "3"] * 3),
        (["1", "2", "3"], None, [1, 2, 3]),
        (["0.5", "1", "2"] * 3, None, [0.5, 1, 2] * 3),
        (["0", "1"], "regress", [0, 1]),
        (["0.5", "1", "2"], "classify", ["0.5", "1", "2"]),
    ],
)
def test_task_is_inferred_unless_it_is_set(cells, task, expected):
    assert parse_cells(cells, task).tolist() == expected


def test_integers_as_classes_are_reported():
    with pytest.warns(InputNote, match="3 distinct integers in 'y' are treated as classes"):
        parse_cells(["1", "2", "3"] * 3)


def test_dates_need_an_explicit_task():
    with pytest.raises(InputError, match="'y' has dates; pass --task classify"):
        parse_cells(["2024-01-15", "2024-02-15"])


def test_text_cannot_be_regressed():
    with pytest.raises(InputError, match="'low'"):
        parse_cells(["low", "high"], "regress")


def test_several_targets_are_regressed():
    columns = {"a": pd.Series(["0", "1"]), "b": pd.Series(["1,5", "2,5"])}
    assert parse_targets(columns, None, ",").to_dict("list") == {"a": [0, 1], "b": [1.5, 2.5]}


def test_several_targets_cannot_be_classified():
    columns = {"a": pd.Series(["x"]), "b": pd.Series(["y"])}
    with pytest.raises(InputError, match="single --target; got 'a', 'b'"):
        parse_targets(columns, "classify", "")


def test_missing_markers_are_no_labels_but_none_is():
    with pytest.warns(InputNote, match=r"missing labels: '\?', 'NA'"):
        labels = parse_cells(["Mild", "None", "NA", "?", ""])
    assert labels.tolist() == ["Mild", "None", None, None, None]


def test_rare_variant_is_merged_into_its_usual_form():
    with pytest.warns(InputNote, match="other spellings of a class: 'YES'"):
        labels = parse_cells(["yes", "no"] * 20 + ["YES"])
    assert labels.iloc[-1] == "yes"


def test_verbatim_labels_are_not_normalized():
    labels = parse_cells(["1", "1.0", "NA", ""], is_verbatim=True)
    assert labels.tolist() == ["1", "1.0", "NA", None]


def test_codes_that_are_equal_as_numbers_are_distinct_classes():
    cells = ["2.1"] * 10 + ["2.10"] * 10
    assert parse_cells(cells).tolist() == cells


def test_amounts_in_an_unsupported_format_are_not_classes():
    with pytest.raises(InputError, match=r"unsupported number format .* '0\.5K'"):
        parse_cells([f"{index}.5K" for index in range(30)])


@pytest.mark.parametrize("task", [None, "regress"])
def test_invalid_number_is_reported_without_suggesting_categories(task):
    with pytest.raises(InputError, match=r"'about 7'; write a number such as -1234\.5$"):
        parse_cells([*map(str, range(50)), "about 7"], task)
