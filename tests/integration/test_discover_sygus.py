"""SyGuS tasks, from the file to the exported solution."""

import re

import pytest
from support.bitvector import TASK_GRAMMAR, compute_task_output, format_task

import xcskit as xk
from xcskit.exceptions import InputError


def find_atoms(text):
    return set(re.findall(r"[^\s()]+", text))


@pytest.mark.parametrize("version", [1, 2])
def test_exported_solution_is_correct_and_uses_only_the_grammar(version, command, tmp_path):
    (tmp_path / "task.sl").write_text(format_task(version))
    assert command("discover", "task.sl").returncode == 0
    function = xk.load(tmp_path / "task.xcskit.json")
    outputs = [int(function(f"{x:08b}"), 2) for x in range(256)]
    assert outputs == list(map(compute_task_output, range(256)))
    definition = command("export", "task.xcskit.json", "--to", "smt").stdout
    header, _, body = definition.partition("(_ BitVec 8))) (_ BitVec 8)")
    assert header.startswith("(define-fun f ((x ")
    assert find_atoms(body) <= find_atoms(TASK_GRAMMAR)


def test_insufficient_grammar_reports_the_best_candidate(tmp_path):
    (tmp_path / "task.sl").write_text(format_task(grammar="x (bvadd S S)"))
    with pytest.raises(xk.LearningFailed, match="best candidate") as failure:
        xk.discover(tmp_path / "task.sl", max_seconds=1)
    assert failure.value.candidate("00000011") == "00000110"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("set-logic BV", "set-logic SLIA", "strings"),
        (
            "(check-synth)",
            "(declare-var y (_ BitVec 8)) (constraint (= (f y) y))",
            "not an example",
        ),
        ("(check-synth)", "(synth-inv g ((x Bool)))", "invariant"),
        (
            "(check-synth)",
            "(constraint (= (f #x03) #x06)) (constraint (= (f #x03) #x07))",
            "contradict",
        ),
        ("(check-synth)", "(" * 5000, "nest|deep"),
        ("BitVec 8", "BitVec 99999999999", "64"),
    ],
    ids=["logic", "specification", "invariant", "contradiction", "nesting", "width"],
)
def test_unsupported_task_is_rejected_with_its_reason(tmp_path, old, new, message):
    (tmp_path / "task.sl").write_text(format_task().replace(old, new))
    with pytest.raises(InputError, match=message):
        xk.discover(tmp_path / "task.sl")
