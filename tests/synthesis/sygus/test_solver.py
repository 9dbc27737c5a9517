import pytest
from support.bitvector import IGNORE_OVERFLOW, compute_task_output, format_task

from xcskit.exceptions import LearningFailed
from xcskit.exporters.functions.smtlib import export_smtlib
from xcskit.synthesis.budget import StepBudget
from xcskit.synthesis.sygus.solver import solve_task

pytestmark = IGNORE_OVERFLOW


def solve_text(directory, text, name=None, max_seconds=600):
    path = directory / "task.sl"
    path.write_text(text)
    return solve_task(path, name, StepBudget(max_seconds), max_megabytes=100)


def test_solution_has_the_requested_name_and_the_width_of_the_task(tmp_path):
    function = solve_text(tmp_path, format_task(function=lambda x: x >> 2), name="quarter")
    assert function.definition == "quarter(x) = halve(halve(x))"
    assert function.widths == (8,)
    assert function.metadata.instance_count == 40


@pytest.mark.requires_jit
def test_conditional_task_is_solved_for_all_inputs(tmp_path):
    function = solve_text(tmp_path, format_task())
    outputs = [int(function(f"{x:08b}"), 2) for x in range(256)]
    assert outputs == list(map(compute_task_output, range(256)))


def test_timeout_reports_the_closest_term_and_its_accuracy(tmp_path):
    text = format_task(grammar="x (bvnot S)", function=lambda x: 255 - x if x > 50 else 0)
    with pytest.raises(LearningFailed, match="best candidate is correct on 85%") as failure:
        solve_text(tmp_path, text, max_seconds=-1)
    assert repr(failure.value.candidate) == "f(x) = ~x"


def test_grammar_without_terminals_fails_with_no_candidate(tmp_path):
    with pytest.raises(LearningFailed) as failure:
        solve_text(tmp_path, format_task(grammar="(bvnot S)"), max_seconds=-1)
    assert failure.value.candidate is None


def test_first_nonterminal_of_version_2_is_the_start_symbol(tmp_path):
    text = """
    (define-sort W (_ BitVec 4))
    (define-fun two () W #x2)
    (synth-fun f ((x W)) W ((Root W) (Start W)) ((Root W ((bvor Start two x))) (Start W (x))))
    (constraint (= (f #x3) #x3))
    """
    assert export_smtlib(solve_text(tmp_path, text), None).endswith(" (bvor x two x))\n")


@pytest.mark.requires_jit
def test_constant_class_allows_any_value(tmp_path):
    grammar = "x (Constant (_ BitVec 8)) (bvxor S S) (bvor S S)"
    function = solve_text(tmp_path, format_task(grammar=grammar, function=lambda x: (x | 77) ^ 150))
    assert all(int(function(f"{x:08b}"), 2) == (x | 77) ^ 150 for x in range(256))


def test_exhausted_grammar_is_reported_as_infeasible(tmp_path):
    text = format_task(grammar="x (bvnot S) (bvand S S)", function=lambda x: x >> 1)
    with pytest.raises(LearningFailed, match="no term of the grammar fits the examples"):
        solve_text(tmp_path, text)
