import numpy as np
import pytest
from support.tabular import draw_noise, make_table

from xcskit.exceptions import InputNote
from xcskit.tabular._subjects import find_subjects, is_subject_name, mask_subjects

ROWS = np.arange(1200)
TARGETS = draw_noise(1200)


def find_subject_name(columns, targets=TARGETS, include=(), ignore=()):
    subjects = find_subjects(make_table(**columns), targets, include, ignore)
    return subjects and subjects.name


@pytest.mark.parametrize(
    "name", ["id", "Patient", "patient no.", "SubjectID", "device_id", "carId"]
)
def test_identifier_name_may_denote_subjects(name):
    assert is_subject_name(name)


@pytest.mark.parametrize("name", ["patient age", "visits per patient", "amount paid", "grid", "NO"])
def test_measurement_name_does_not_denote_subjects(name):
    assert not is_subject_name(name)


def test_repeated_identifier_is_reported_and_masked():
    table = make_table(x=ROWS, patient=[f"p{row // 50}" for row in ROWS])
    with pytest.warns(InputNote, match="'patient' identifies 24 subjects"):
        subjects = find_subjects(table, TARGETS, include=())
    assert subjects.ids.tolist() == (ROWS // 50).tolist()
    assert [feature.is_identifier for feature in mask_subjects(table, subjects).features] == [0, 1]


@pytest.mark.parametrize(
    "columns",
    [
        {"id": ROWS},
        {"student": ROWS % 2},
        {"patient": ROWS // 4 + 0.5},
        {"store_id": ROWS % 30},
        {"client": ROWS % 12},
    ],
    ids=["distinct", "flag", "fractions", "large groups", "few large groups"],
)
def test_other_columns_have_no_subjects(columns):
    assert find_subject_name(columns) is None


def test_large_groups_are_subjects_if_ignored():
    assert find_subject_name({"store_id": ROWS % 30}, ignore=["store_id"]) == "store_id"


@pytest.mark.parametrize("row_count", [600, 1200])
def test_category_that_determines_the_target_is_a_feature(row_count):
    rows = ROWS[:row_count]
    assert find_subject_name({"product_id": rows % 30}, targets=rows % 2) is None


def test_ignored_column_of_any_name_has_subjects_if_it_determines_a_feature():
    columns = {"email": ROWS // 6, "age": ROWS // 6 % 47}
    assert find_subject_name(columns, ignore=["email"]) == "email"


def test_ignored_measurement_has_no_subjects():
    assert find_subject_name({"duration": ROWS // 6, "x": ROWS % 47}, ignore=["duration"]) is None


def test_a_few_individuals_of_a_few_rows_are_subjects():
    assert find_subject_name({"subject": ROWS[:120] % 12}, TARGETS[:120]) == "subject"


def test_included_column_has_no_subjects():
    assert find_subject_name({"patient": ROWS // 4}, include=["patient"]) is None


def test_individuals_are_preferred_to_other_entities():
    assert find_subject_name({"item_id": ROWS % 100, "user": ROWS // 4}) == "user"


def test_row_with_a_missing_identifier_is_its_own_subject():
    table = make_table(patient=np.where(ROWS < 3, np.nan, ROWS // 10))
    assert len(set(find_subjects(table, TARGETS, include=()).ids)) == 123
