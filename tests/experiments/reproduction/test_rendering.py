import base64

import pandas as pd
import pytest
from matplotlib.figure import Figure

from xcskit.experiments.reproduction.rendering import render_files
from xcskit.experiments.reproduction.result import Claim, ExperimentResult


@pytest.fixture(scope="module")
def files():
    result = ExperimentResult(
        claims=[Claim("a < b", "b > a", None, aided="a & b"), Claim("c", "d", False)],
        figures={"Figure 1: a plot": Figure(figsize=(1, 1))},
        tables={"Solved runs (all), by seed": pd.DataFrame({"seed": [1, 2]}, index=[8, 9])},
        formulas={"Figure 2": "x < 1"},
    )
    return render_files({"R&D": result}, seed_count=3, is_quick=True)


def test_files_are_named_after_the_start_of_their_titles(files):
    assert list(files) == ["figure-1.png", "solved-runs.csv", "report.html"]


def test_table_is_written_without_its_index(files):
    assert files["solved-runs.csv"].split() == [b"seed", b"1", b"2"]


def test_report_embeds_the_figure(files):
    assert base64.b64encode(files["figure-1.png"]) in files["report.html"]


@pytest.mark.parametrize(
    "expected",
    [
        "3 seeds, reduced budgets",
        "<h2>R&amp;D</h2>",
        '<tr><td>a &lt; b<td>b &gt; a\n<td class="not">not tested\n<td>a &amp; b',
        '<td class="differs">differs',
        "<h3>Figure 2</h3><pre>x &lt; 1</pre>",
        "<th>seed</th>",
    ],
)
def test_report_has_the_escaped_content(files, expected):
    assert expected in files["report.html"].decode()
