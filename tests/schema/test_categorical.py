import pytest
from support.input_files import make_column

from xcskit.exceptions import InputError, InputNote
from xcskit.schema.categorical import (
    format_category,
    infer_categories,
    infer_category_type,
    map_rare_variants,
    match_categories,
    normalize_category,
)


@pytest.mark.parametrize(
    ("value", "expected"), [(3.0, "3"), (3, "3"), ("TRUE", "True"), ("'007", "007"), ("YES", "YES")]
)
def test_format_category_is_independent_of_the_dtype(value, expected):
    assert format_category(value) == expected


@pytest.mark.parametrize("names", [("02134", "2134"), ("1", "yes", "True"), ("Red", "red.")])
def test_normalize_category_gives_equivalent_names_one_key(names):
    assert len(set(map(normalize_category, names))) == 1


def test_normalize_category_keeps_the_unit_of_a_number():
    assert normalize_category("3 KG") == "3 kg"


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ({"sell": 100, "SELL": 2, "sell.": 1}, {"SELL": "sell", "sell.": "sell"}),
        ({"sell": 100, "SELL": 3}, {}),
        ({"sell": 4, "SELL": 1}, {}),
        ({"a": 100, "A": 1}, {}),
        ({"yes": 10, "YES": 9}, {"YES": "yes"}),
        ({"1": 10, "1.0": 9}, {"1.0": "1"}),
    ],
)
def test_map_rare_variants_merges_only_rare_or_equivalent_names(counts, expected):
    assert map_rare_variants(counts) == expected


def test_infer_categories_merges_a_rare_variant_with_a_warning():
    with pytest.warns(InputNote, match="Column 'x': merged .*'OAK'"):
        categories = infer_categories(make_column(["oak"] * 9 + ["OAK"]))
    assert categories.tolist() == ["oak"] * 10


@pytest.mark.parametrize(
    ("cells", "expected"),
    [(["yes", "no", "?", None], [0, 1, -1, -1]), (["oak", "elm", "?", ""], [0, 1, 2, -1])],
)
def test_infer_categories_treats_a_question_mark_as_missing_only_among_booleans(cells, expected):
    assert infer_categories(make_column(cells)).codes.tolist() == expected


@pytest.mark.parametrize(
    ("names", "expected"),
    [(["Yes", "No"], "boolean"), (["oak", "3 kg"], "words"), (["oak", "3"], ""), (["yes"], "")],
)
def test_infer_category_type_distinguishes_booleans_words_and_mixtures(names, expected):
    assert infer_category_type(names) == expected


@pytest.mark.parametrize(
    ("cells", "categories", "category_type", "expected"),
    [
        (["RED", "blue", "no"], ["red"], "words", ["red", "blue", "no"]),
        (["Aa", "aa"], ["AA", "Aa"], "words", ["Aa", "aa"]),
        ([2134], ["02134"], "", ["02134"]),
        (["T", 0, "true"], ["yes", "no"], "boolean", ["yes", "no", "yes"]),
    ],
)
def test_match_categories_renames_a_value_with_one_match(
    cells, categories, category_type, expected
):
    assert match_categories(make_column(cells), categories, category_type).tolist() == expected


def test_match_categories_keeps_missing_markers_missing():
    assert match_categories(make_column(["?", ""]), ["yes", "no"], "boolean").isna().all()


@pytest.mark.parametrize(
    ("cell", "categories", "category_type", "message"),
    [
        (1.1, ["1.1", "1.10"], "", r"ambiguous category .* matches '1.1', '1.10'"),
        ("maybe", ["yes", "no"], "boolean", "invalid Boolean .* 'maybe'"),
        (1, ["red"], "words", "expected a word such as 'red'"),
    ],
)
def test_match_categories_rejects_a_value_of_another_type(cell, categories, category_type, message):
    with pytest.raises(InputError, match=message):
        match_categories(make_column([cell]), categories, category_type)


def test_map_rare_variants_keeps_codes_that_differ_in_a_zero_fraction():
    assert map_rare_variants({"714": 10, "714.0": 10, "E11": 10}) == {}


def test_match_categories_keeps_a_new_code_distinct_among_colliding_codes():
    assert match_categories(make_column(["5.10"]), ["4.1", "4.10", "5.1"], "").tolist() == ["5.10"]


def test_infer_categories_warns_if_it_merges_missing_markers():
    with pytest.warns(InputNote, match="read '', 'NA' as missing values"):
        infer_categories(make_column(["NA", "", "DE"]))
