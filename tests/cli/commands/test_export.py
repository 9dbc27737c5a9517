from pathlib import Path

from support.rule_sets import SAVED_MODEL_DIRECTORY

import xcskit as xk

TOOLBOX_PATH = SAVED_MODEL_DIRECTORY / "toolbox-paper.json"


def test_export_prints_the_text_of_the_library_function(command):
    result = command("export", TOOLBOX_PATH, "--to", "verilog", "--function", "kbits", "--bits", 6)
    assert result.stdout == xk.export(xk.load(TOOLBOX_PATH), "verilog", function="kbits", bits=6)


def test_export_writes_the_output_file_and_prints_nothing(command):
    result = command("export", TOOLBOX_PATH, "--to", "csv", "-o", "rules.csv")
    assert result.stdout == ""
    assert Path("rules.csv").read_text() == xk.export(xk.load(TOOLBOX_PATH), "csv")


def test_export_names_the_option_of_an_unsupported_format(command):
    result = command("export", TOOLBOX_PATH, "--to", "sql")
    assert result.returncode == 2
    assert result.stderr.startswith("xcskit: --to must be one of 'python', 'c', 'verilog'")


def test_dialect_selects_the_quoting_of_sql(command):
    path = SAVED_MODEL_DIRECTORY / "classifier-binary.json"
    result = command("export", path, "--to", "sql", "--dialect", "mysql")
    assert result.stdout == xk.export(xk.load(path), "sql", dialect="mysql")
    assert "data.`" in result.stdout
