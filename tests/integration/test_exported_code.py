"""Exports of learned models, run through the interpreters and compilers of their formats."""

import contextlib
import random
import sqlite3
import subprocess
import sys

import pandas as pd
import pytest
from support.external_programs import require_program
from support.formulas import ONES, make_function

import xcskit as xk
from xcskit.exporters.graphviz import draw_list

AWKWARD_NAMES = [
    '=a"b\n"); import os #',
    "1st",
    "ones",
    "module",
    "class",
    "é",
    "int",
    "priority",
    "unique",
    "byte",
    "final",
    "bool",
]


def test_python_export_needs_only_the_standard_library(paper_toolbox, tmp_path):
    (tmp_path / "learned.py").write_text(xk.export(paper_toolbox, "python"))
    script = "import learned; print(learned.multiplexer('010100'), learned.carry_one('111001'))"
    output = subprocess.check_output([sys.executable, "-S", "-E", "-c", script], cwd=tmp_path)
    assert output == b"True True\n"


@require_program("yosys")
@pytest.mark.parametrize(
    ("name", "bits", "reference"),
    [
        ("multiplexer", 37, "assign out = bits[31 - bits[36:32]];"),
        ("carry_one", 32, "wire [16:0] sum = bits[31:16] + bits[15:0]; assign out = sum[16];"),
        ("even_parity", 9, "assign out = ~^bits;"),
        ("majority_on", 3, "assign out = bits[0] & bits[1] | bits[2] & (bits[0] | bits[1]);"),
    ],
)
def test_yosys_proves_equivalence_to_a_reference(paper_toolbox, tmp_path, name, bits, reference):
    exported = xk.export(paper_toolbox, "verilog", function=name, bits=bits)
    expected = f"module expected (input [{bits - 1}:0] bits, output out); {reference} endmodule"
    (tmp_path / "modules.v").write_text(exported + expected)
    commands = [
        "read_verilog modules.v",
        "synth",
        f"miter -equiv -flatten -make_assert {name} expected equivalence",
        "sat -verify -prove-asserts equivalence",
    ]
    result = subprocess.run(["yosys", "-q", "-p", "; ".join(commands)], cwd=tmp_path)
    assert result.returncode == 0


def test_verilog_export_rejects_carry_one_at_an_odd_width(paper_toolbox):
    with pytest.raises(ValueError, match="undefined for every input of that width"):
        xk.export(paper_toolbox["carry_one"], "verilog", bits=7)


def test_verilog_export_requires_a_width(paper_toolbox):
    with pytest.raises(ValueError, match="`bits`"):
        xk.export(paper_toolbox["carry_one"], "verilog")


@pytest.mark.parametrize("name", AWKWARD_NAMES)
def test_python_export_sanitizes_the_function_name(name):
    namespace = {}
    exec(xk.export(make_function(ONES, name), "python"), namespace)
    first_function = next(filter(callable, namespace.values()))
    assert first_function("011") == 2


@pytest.mark.parametrize("name", AWKWARD_NAMES)
def test_csv_export_does_not_start_a_spreadsheet_formula(name):
    first_row = xk.export(make_function(ONES, name), "csv").splitlines()[1]
    assert not first_row.lstrip('"').startswith("=")


@pytest.mark.parametrize("name", AWKWARD_NAMES)
@pytest.mark.parametrize(
    ("export_format", "command"),
    [
        pytest.param("verilog", "iverilog -g2012 -o out", marks=require_program("iverilog")),
        pytest.param("c", "gcc -c -x c", marks=require_program("gcc")),
        pytest.param("dot", "dot -Tsvg -O", marks=require_program("dot")),
    ],
)
def test_export_compiles_with_any_function_name(name, export_format, command, tmp_path):
    (tmp_path / "source").write_text(xk.export(make_function(ONES, name), export_format, bits=4))
    assert subprocess.run([*command.split(), "source"], cwd=tmp_path).returncode == 0


def test_dot_export_draws_a_cluster_for_each_call_of_a_layer(paper_toolbox):
    drawing = xk.export(paper_toolbox["multiplexer"], "dot")
    assert drawing.count('{ label="kbits"; style=dashed') == 2


@require_program("dot")
def test_graphviz_renders_a_very_long_label():
    drawing = draw_list(['a "b" ' * 4000, "c" * 20_000])
    result = subprocess.run(["dot", "-Tsvg"], input=drawing, capture_output=True, text=True)
    assert result.returncode == 0
    assert result.stderr == ""
    assert result.stdout.count("c" * 100) == 200


def test_sql_export_parenthesizes_a_test_of_both_boolean_values():
    ages = random.Random(0).choices(range(20, 90), k=100)
    frame = pd.DataFrame({"smoker": ["yes", "no"] * 50, "age": ages})
    model = xk.XCSFRegressor(random_state=0).fit(frame, frame["age"] + 30 * (frame.index % 2))
    rules = model.rules_.adding("if smoker in {yes, no} and age > 50 then -10")
    with contextlib.closing(sqlite3.connect(":memory:")) as database:
        frame.to_sql("data", database, index=False)
        rows = database.execute(xk.export(rules, "sql")).fetchall()
    assert [row[-1] for row in rows] == pytest.approx(rules.predict(frame))
