"""End-to-end tests of `xcskit learn`, and of the commands that use its model files."""

import subprocess
import sys
from pathlib import Path

import pytest

SEESAW_PATH = Path(__file__).parents[2] / "examples" / "seesaw" / "seesaw.toml"


def test_default_curriculum_is_learned_checked_and_saved(cli):
    result = cli("learn", "--seed", 0)
    assert result.returncode == 0
    assert result.stderr == ""
    assert result.stdout.count("100 of 100 right") == 12

    description = cli("show", "paper.xcskit.json", "--function", "even_parity").stdout
    assert "sum_mod2(bits) = ones(bits) % 2" in description
    assert "expanded to axioms" in description
    assert "name one with --function" in cli("predict", "paper.xcskit.json", "-", stdin="01").stderr


def test_toml_curriculum_is_learned_reused_and_applied(cli):
    assert "instances" in cli("learn", SEESAW_PATH, "-o", "model", "--seed", 0).stdout
    assert cli("learn", SEESAW_PATH, "-o", "model").stdout.count("kept;") == 4
    assert "4 of 4 layers were kept" in cli("learn", SEESAW_PATH, "-o", "model", "--seed", 1).stderr

    long_input = "1" * 70_000 + "0" * 70_000
    result = cli("predict", "model", "-", stdin=f"0011\n{long_input}\n")
    assert result.stdout == f"input,leans_left\n0011,False\n{long_input},True\n"

    result = cli("predict", "model", "-", stdin="bits\n011\n")
    assert result.returncode == 2
    assert "line 2: leans_left is undefined" in result.stderr


def test_failed_search_exits_with_1_and_saves_the_earlier_layers(cli, tmp_path):
    (tmp_path / "few.csv").write_text("x,y\n01,true\n11,false\n")
    (tmp_path / "half.csv").write_text(SEESAW_PATH.with_name("half.csv").read_text())
    entries = (f'[[layer]]\nname = "{name}"\nexamples = "{name}.csv"\n' for name in ("half", "few"))
    (tmp_path / "layers.toml").write_text("".join(entries))
    result = cli("learn", "layers.toml", "--seed", 0)
    assert result.returncode == 1
    assert "'few' was not learned" in result.stderr
    assert "half(bits)" in cli("show", "layers.xcskit.json").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["learn", "missing.toml"], "missing.toml: No such file"),
        (["learn", "notes.txt"], "not a TOML curriculum"),
        (["learn", "-o", "notes.txt"], "not a model"),
        (["learn", "-o", "nowhere/model"], "cannot be written"),
        (["learn", "--sead", "1"], "--seed"),
        (["learn", "--max-seconds", "0"], "--max-seconds must be positive"),
        (["show", "notes.txt"], "not an xcskit model"),
    ],
)
def test_invalid_input_prints_one_line_and_exits_with_2(cli, tmp_path, arguments, message):
    (tmp_path / "notes.txt").write_text("my notes")
    result = cli(*arguments)
    assert result.returncode == 2
    assert result.stdout == ""
    assert result.stderr.count("\n") == 1
    assert message in result.stderr
    assert (tmp_path / "notes.txt").read_text() == "my notes"


def test_help_imports_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "xcskit", "--help"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert "learn" in result.stdout
    assert [name for name in ("numba", "sklearn", "numpy") if name in result.stderr] == []
