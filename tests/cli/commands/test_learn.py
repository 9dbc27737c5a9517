"""Tests of the command's files and output. Its searches are tested in tests/integration."""

import json
from pathlib import Path

import pytest
from support.layered import LENGTH, ONES, ZEROS, ScriptedStage, count_ones, count_zeros
from support.synthesis import list_all_strings, make_function

import xcskit as xk
from xcskit.cli.commands.learn import learn
from xcskit.dsl.ast import make_call
from xcskit.exceptions import InputError, InputNote, LearningFailed
from xcskit.layered.stages.base import ScheduledStage
from xcskit.layered.stages.factory import StageFactory

MODEL_PATH = Path("model.json")
HALF_LENGTH = make_call("divide", LENGTH, 2)


def write_curriculum(path, **oracles):
    """Write a TOML curriculum with a layer and a table for each oracle."""
    entries = []
    for name, oracle in oracles.items():
        rows = "".join(f"{bits},{oracle(bits)}\n" for bits in list_all_strings(3, 4, 5))
        table_path = Path(f"{path}-{name}.csv")
        table_path.write_text(f"bits,y\n{rows}")
        entries.append(f'[[layer]]\nname = "{name}"\nexamples = "{table_path}"\n')
    Path(path).write_text("".join(entries))


@pytest.fixture(autouse=True)
def candidate_actions(tmp_path, monkeypatch):
    """Run beside ones.toml, with a stage that proposes the actions in the returned list."""
    monkeypatch.chdir(tmp_path)
    write_curriculum("ones.toml", f=count_ones)
    actions = [ONES, ZEROS]

    def make_stages(self, name, validator, toolbox, rng):
        candidates = [make_function(action, name=name) for action in actions]
        return [ScheduledStage(ScriptedStage(candidates))]

    monkeypatch.setattr(StageFactory, "make_stages", make_stages)
    return actions


def test_layer_is_printed_and_saved_under_the_name_of_the_curriculum(capsys):
    learn("ones.toml", seed=0)
    output = capsys.readouterr().out
    assert output.startswith("f(bits) = ones(bits)\n    100 instances")
    assert output.endswith("\nSaved in ones.xcskit.json\n")
    assert xk.load("ones.xcskit.json")["f"]("011") == 2


def test_layers_before_a_failure_are_saved():
    write_curriculum("hard.toml", f=count_ones, g=len)
    with pytest.raises(LearningFailed, match="'g' was not learned"):
        learn("hard.toml", MODEL_PATH, seed=0, max_instances=100)
    assert list(xk.load(MODEL_PATH)) == ["f"]


@pytest.mark.parametrize(("fresh", "is_reused"), [(False, True), (True, False)])
def test_second_run_reuses_the_saved_layer_unless_fresh(capsys, fresh, is_reused):
    learn("ones.toml", seed=0)
    learn("ones.toml", fresh=fresh)
    assert ("kept;" in capsys.readouterr().out) is is_reused


@pytest.mark.parametrize("options", [{"seed": 1}, {"arithmetic": True}])
def test_search_option_warns_that_reused_layers_are_not_affected(options):
    learn("ones.toml", seed=0)
    with pytest.warns(InputNote, match="1 of 1 layers were kept from ones.xcskit.json"):
        learn("ones.toml", **options)


def test_another_curriculum_extends_the_saved_toolbox():
    write_curriculum("zeros.toml", g=count_zeros)
    learn("ones.toml", MODEL_PATH, seed=0)
    learn("zeros.toml", MODEL_PATH, seed=0)
    assert list(xk.load(MODEL_PATH)) == ["f", "g"]


@pytest.mark.parametrize("fresh", [False, True])
def test_function_from_another_curriculum_is_replaced_only_with_force(fresh):
    write_curriculum("zeros.toml", f=count_zeros)
    learn("ones.toml", MODEL_PATH, seed=0)
    with pytest.raises(InputError, match="created from other inputs"):
        learn("zeros.toml", MODEL_PATH, seed=0, fresh=fresh)
    assert xk.load(MODEL_PATH)["f"]("011") == 2
    learn("zeros.toml", MODEL_PATH, seed=0, fresh=fresh, force=True)
    assert xk.load(MODEL_PATH)["f"]("011") == 1


def test_edited_curriculum_replaces_its_own_function():
    learn("ones.toml", MODEL_PATH, seed=0)
    write_curriculum("ones.toml", f=count_zeros)
    learn("ones.toml", MODEL_PATH, seed=0)
    assert xk.load(MODEL_PATH)["f"]("011") == 1


def test_fresh_overwrites_a_toolbox_with_no_provenance_field():
    MODEL_PATH.write_text(json.dumps({"format": "xcskit", "version": 1, "kind": "toolbox"}))
    learn("ones.toml", MODEL_PATH, seed=0, fresh=True)
    assert list(xk.load(MODEL_PATH)) == ["f"]


def test_built_in_curriculum_is_checked_at_large_sizes(candidate_actions, capsys):
    candidate_actions[:] = [HALF_LENGTH, make_call("greater", ONES, HALF_LENGTH)]
    learn("majority_on", seed=0)
    assert "  majority_on  100,000 bits  100 of 100 right\n" in capsys.readouterr().out


def test_error_at_a_large_size_fails_after_saving(candidate_actions):
    truncated_ones = make_call("modulo", ONES, 1000)
    candidate_actions[:] = [HALF_LENGTH, make_call("greater", truncated_ones, HALF_LENGTH)]
    with pytest.raises(LearningFailed, match=r"majority_on failed .* at 100,000 bits"):
        learn("majority_on", seed=0)
    assert "majority_on" in xk.load("majority_on.xcskit.json")


def test_run_without_aids_reuses_only_layers_that_were_learned_without_them(capsys):
    learn("ones.toml", seed=0)
    learn("ones.toml", aids=False)
    assert "kept;" not in capsys.readouterr().out
    learn("ones.toml", aids=False)
    assert "kept;" in capsys.readouterr().out
