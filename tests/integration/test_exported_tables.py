"""For generated tables of mixed types, each export equals `predict` on every row or is refused."""

import datetime
import string

import pandas as pd
import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st
from support.databases import DIALECTS
from support.exported_rules import (
    assert_predictions_equal,
    requires_gcc,
    run_c_export,
    run_python_export,
    run_sql_export,
)
from support.written_columns import make_revealing_rules

import xcskit as xk
from xcskit.exceptions import InputError
from xcskit.schema.datetime import DATE_FORMATS, ISO_FORMAT

EXAMPLE_COUNT = 20
DISTINCT_ROW_COUNT = 10

_WORDS = [
    "Rome",
    "ROME",
    "rome.",
    "Le  Mans",
    "Le\xa0Mans",
    "true",
    "No",
    "É",
    "e\u0301",
    "ß",
    "NA",
]
_CODES = ["7", "007", "7.0", "7.10", "7.1", "0", "-0.50", "1e2", "x7", "?", "."]
_NUMBER_TEMPLATES = [
    *("{:.2f}", "{:,.2f}", "{:e}", "{:.0f}%", "{:.3f} %", "${:,.0f}", "EUR {:.2f}", "{:.1f} km"),
    *("({:.2f})", "{:.1f}-", "{:.2f} CR", " {:.0f}\t"),
]
_SEPARATOR_TABLES = [{}, str.maketrans(".,", ",."), str.maketrans(".,", ", ")]
_CLOCK_FORMATS = ["%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M %p"]
_ZONES = ["", "Z", " UTC", "+05:30", " -0800", "+01", " GMT+2"]


def make_cell_lists(cells):
    return st.lists(cells, min_size=DISTINCT_ROW_COUNT, max_size=DISTINCT_ROW_COUNT)


@st.composite
def generate_written_numbers(draw):
    template = draw(st.sampled_from(_NUMBER_TEMPLATES))
    separators = draw(st.sampled_from(_SEPARATOR_TABLES))
    cents = draw(make_cell_lists(st.integers(0, 10**8)))
    return [template.format(count / 100).translate(separators) for count in cents]


@st.composite
def generate_written_dates(draw):
    date_format = draw(st.sampled_from(DATE_FORMATS)).replace(ISO_FORMAT, "%Y-%m-%d")
    clock_format = draw(st.sampled_from(_CLOCK_FORMATS))
    zone = draw(st.sampled_from(_ZONES))
    patterns = [
        date_format,
        clock_format,
        f"{date_format} {clock_format}{zone}",
        f"%a, {date_format}T{clock_format}{zone}",
    ]
    pattern = draw(st.sampled_from(patterns))
    timestamps = st.datetimes(datetime.datetime(1971, 1, 1), datetime.datetime(2030, 1, 1))
    return [timestamp.strftime(pattern) for timestamp in draw(make_cell_lists(timestamps))]


@st.composite
def generate_columns(draw):
    text_lists = st.one_of(
        generate_written_dates(),
        generate_written_numbers(),
        make_cell_lists(st.sampled_from(_WORDS)),
        make_cell_lists(st.sampled_from(_CODES)),
        make_cell_lists(st.text(f"aA1é \t{string.punctuation}", max_size=4)),
        make_cell_lists(st.sampled_from(["yes", "no", "YES"])),
    )
    typed_lists = st.one_of(
        make_cell_lists(st.floats(-1e9, 1e9, allow_subnormal=False)),
        make_cell_lists(st.integers(0, 1)),
        make_cell_lists(st.booleans()),
    )
    if draw(st.integers(0, 3)) == 3:
        return draw(typed_lists) * 2
    cells = draw(text_lists) * 2
    cells[0] = draw(st.sampled_from([cells[0], None, "", "N/A"]))
    return cells


TABLES = st.lists(generate_columns(), min_size=2, max_size=3).map(
    lambda columns: pd.DataFrame(dict(zip(["xk_score0", "net pay", "é"], columns)))
)


def assert_export_is_equal_or_refused(table, run_export, to, dialect=None):
    try:
        rule_set = make_revealing_rules(table)
        expected = rule_set.predict(table)
    except InputError:
        reject()
    try:
        source = xk.export(rule_set, to, dialect=dialect)
    except InputError as error:
        assert any(f"column {name!r}" in str(error) for name in table)
    else:
        assert_predictions_equal(run_export(source, rule_set), expected)


@pytest.mark.parametrize("dialect", DIALECTS)
@settings(max_examples=EXAMPLE_COUNT)
@given(table=TABLES)
def test_sql_export_equals_predict_or_is_refused(dialect, table):
    def run_export(query, rule_set):
        return run_sql_export(query, rule_set, table, dialect)

    assert_export_is_equal_or_refused(table, run_export, "sql", dialect)


@settings(max_examples=EXAMPLE_COUNT)
@given(table=TABLES)
def test_python_export_equals_predict_or_is_refused(table):
    def run_export(source, _):
        return run_python_export(source, table)

    assert_export_is_equal_or_refused(table, run_export, "python")


@requires_gcc
@settings(max_examples=EXAMPLE_COUNT)
@given(table=TABLES)
def test_c_export_equals_predict_or_is_refused(tmp_path_factory, table):
    def run_export(source, rule_set):
        return run_c_export(source, rule_set, table, tmp_path_factory.mktemp("c"))

    assert_export_is_equal_or_refused(table, run_export, "c")
