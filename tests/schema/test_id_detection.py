import numpy as np
import pytest

from xcskit.schema.feature import Feature
from xcskit.schema.id_detection import is_identifier, is_identifier_name, is_leaking_row_counter

COUNTER = np.arange(40)
SORTED_CLASSES = COUNTER // 20


@pytest.mark.parametrize("name", ["PatientID", "patient_id", "Unnamed: 0", "index", "#", "ROW"])
def test_is_identifier_name_accepts_conventional_names(name):
    assert is_identifier_name(name)


@pytest.mark.parametrize("name", ["paid", "width", "patient", "Reynolds number"])
def test_is_identifier_name_rejects_possible_measurements(name):
    assert not is_identifier_name(name)


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("x", [f"P{index}" for index in range(20)], True),
        ("x", [f"P{index}" for index in range(19)], False),
        ("x", [f"P{index // 2}" for index in range(40)], False),
        ("id", [7, 3, 900], True),
        ("id", [7, 7, 900], False),
        ("id", [7.5, 3, 900], False),
        ("id", ["2024-01-01", "2024-01-02"], False),
        ("size", COUNTER, False),
        ("patient", COUNTER[:19], False),
        ("patient", COUNTER[::-1], True),
        ("patient", COUNTER * 7, True),
        ("patient", COUNTER[::-1] * 7, False),
        ("Mach number", COUNTER * 7, False),
        ("heat index", COUNTER + 70, False),
        ("uric acid", COUNTER, False),
        ("claim number", COUNTER[::-1], True),
    ],
)
def test_is_identifier_combines_the_name_and_the_values(name, cells, expected):
    assert is_identifier(*Feature.from_column(name, cells)) is expected


@pytest.mark.parametrize(
    ("name", "cells", "classes", "expected"),
    [
        ("visit", COUNTER, SORTED_CLASSES, True),
        ("visit", COUNTER, COUNTER % 2, False),
        ("visit", COUNTER * 2, SORTED_CLASSES, False),
        ("visit", COUNTER % 30, SORTED_CLASSES, False),
        ("visit", COUNTER[11:30], SORTED_CLASSES[11:30], False),
        ("heat index", COUNTER, SORTED_CLASSES, False),
        ("birth year", COUNTER, SORTED_CLASSES, False),
    ],
)
def test_is_leaking_row_counter_requires_a_counter_and_sorted_classes(
    name, cells, classes, expected
):
    assert is_leaking_row_counter(*Feature.from_column(name, cells), classes) is expected
