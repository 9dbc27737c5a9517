import dataclasses
from pathlib import Path

import pytest
from matplotlib.figure import Figure
from support.rule_sets import SAVED_MODEL_DIRECTORY

import xcskit as xk
from xcskit._utils.model_types import ModelType
from xcskit.cli.output_files import (
    DerivedFile,
    ModelFile,
    OutputFile,
    get_default_model_path,
    prepare_plot_file,
)
from xcskit.exceptions import InputError

EXPORT_FILE = DerivedFile(Path("rules.csv"), "export", ["model.json"], ("csv",))


@pytest.fixture(autouse=True)
def _use_temporary_directories(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("xcskit.cli.output_files.get_cache_directory", lambda: tmp_path / "cache")


@pytest.fixture
def model_file():
    return ModelFile(Path("model.json"), "discover", ["data.csv"], ("y",))


@pytest.fixture(scope="module")
def function():
    return xk.load(SAVED_MODEL_DIRECTORY / "function-real.json")


@pytest.mark.parametrize(
    ("source", "expected_stem"),
    [
        ("data/costs.2031.CSV.gz", "costs.2031"),
        ("costs.2031", "costs.2031"),
        ("my_module:Maze-v0", "Maze-v0"),
        ("-", "model"),
    ],
)
def test_default_model_path_is_named_after_the_source(source, expected_stem):
    assert get_default_model_path(source) == Path(f"{expected_stem}.xcskit.json")


@pytest.mark.parametrize(
    "change", [{"command": "fit"}, {"sources": ["other/data.csv"]}, {"details": ("x",)}]
)
def test_provenance_hash_depends_on_each_input(model_file, change):
    assert dataclasses.replace(model_file, **change).provenance_hash != model_file.provenance_hash


def test_provenance_hash_is_unchanged_when_the_project_moves(model_file):
    moved = dataclasses.replace(model_file, path=Path("new/model.json"), sources=["new/data.csv"])
    assert moved.provenance_hash == model_file.provenance_hash


def test_provenance_hash_of_standard_input_never_repeats():
    file = OutputFile(Path("model.json"), "fit", ["-"])
    assert len({file.provenance_hash, file.provenance_hash}) == 2


@pytest.mark.parametrize(
    ("path", "expected"), [("model.json", ("done\n", "")), ("/dev/stdout", ("", "done\n"))]
)
def test_print_result_avoids_the_stream_of_the_file(path, expected, capsys):
    OutputFile(Path(path), "fit").print_result("done")
    assert capsys.readouterr() == expected


def test_saved_header_has_the_model_type_and_the_provenance(model_file, function):
    model_file.save_model(function)
    assert model_file.read_header() == (ModelType.FUNCTION, model_file.provenance_hash)


def test_header_of_format_1_has_no_provenance():
    file = ModelFile(SAVED_MODEL_DIRECTORY.with_name("format1") / "toolbox.json", "learn")
    assert file.read_header() == (ModelType.TOOLBOX, None)


def test_missing_or_empty_file_contains_no_model(model_file):
    assert not model_file.contains_model(ModelType.FUNCTION)
    model_file.path.touch()
    assert not model_file.contains_model(ModelType.FUNCTION)


def test_contains_model_rejects_a_file_that_is_not_a_model(model_file):
    model_file.path.write_text("notes")
    with pytest.raises(InputError, match=r"not a model file; .* --force"):
        model_file.contains_model(ModelType.FUNCTION)


def test_contains_model_rejects_another_model_type_unless_forced(model_file, function):
    model_file.save_model(function)
    with pytest.raises(InputError, match="another type, 'function'"):
        model_file.contains_model(ModelType.CLASSIFIER)
    assert not dataclasses.replace(model_file, force=True).contains_model(ModelType.CLASSIFIER)


def test_model_of_another_provenance_is_overwritten_only_if_forced(model_file, function):
    model_file.save_model(function)
    model_file.check_overwrite(ModelType.FUNCTION)
    other_file = dataclasses.replace(model_file, details=("x",))
    dataclasses.replace(other_file, force=True).check_overwrite(ModelType.FUNCTION)
    with pytest.raises(InputError, match="was created from other inputs"):
        other_file.check_overwrite(ModelType.FUNCTION)


def test_model_saved_from_python_is_not_overwritten(model_file, function):
    xk.save(function, model_file.path)
    with pytest.raises(InputError, match="may have been created from other inputs"):
        model_file.check_overwrite(ModelType.FUNCTION)


def test_input_file_is_not_overwritten_even_if_forced(model_file):
    Path("data.csv").write_text("x,y")
    file = dataclasses.replace(model_file, path=Path("data.csv"), force=True)
    with pytest.raises(InputError, match="is an input of this command"):
        file.check_overwrite(ModelType.FUNCTION)


@pytest.mark.parametrize("change", [{}, {"sources": ["other.json"], "force": True}])
def test_derived_file_is_overwritten_from_the_same_inputs_or_if_forced(change):
    EXPORT_FILE.write_bytes(b"old")
    dataclasses.replace(EXPORT_FILE, **change).write_bytes(b"new")
    assert EXPORT_FILE.path.read_bytes() == b"new"


def test_derived_file_of_another_provenance_is_kept():
    EXPORT_FILE.write_bytes(b"old")
    with pytest.raises(InputError, match="not created from these inputs"):
        dataclasses.replace(EXPORT_FILE, sources=["other.json"]).write_bytes(b"new")
    assert EXPORT_FILE.path.read_bytes() == b"old"


def test_edited_derived_file_is_kept():
    EXPORT_FILE.write_bytes(b"old")
    EXPORT_FILE.path.write_bytes(b"edited")
    with pytest.raises(InputError, match="was edited"):
        EXPORT_FILE.write_bytes(b"new")


def test_file_with_identical_content_gets_a_provenance_record():
    EXPORT_FILE.path.write_bytes(b"old")
    EXPORT_FILE.write_bytes(b"old")
    EXPORT_FILE.write_bytes(b"new")
    assert EXPORT_FILE.path.read_bytes() == b"new"


def test_derived_file_is_written_even_if_the_cache_is_not_writable():
    Path("cache").touch()
    EXPORT_FILE.write_bytes(b"new")
    assert EXPORT_FILE.path.read_bytes() == b"new"


def test_figure_is_saved_in_the_format_of_the_suffix(model_file):
    prepare_plot_file(Path("plot.SVG"), model_file).save_figure(Figure())
    assert "<svg" in Path("plot.SVG").read_text()


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("plot.gif", r"must end in \.png, \.jpg, \.svg or \.pdf; got plot\.gif"),
        ("model.png", "both the model and the plot"),
        ("thesis.pdf", "not created from these inputs"),
    ],
)
def test_prepare_plot_file_rejects_an_unusable_path(path, message):
    Path("thesis.pdf").write_bytes(b"%PDF")
    with pytest.raises(InputError, match=message):
        prepare_plot_file(Path(path), ModelFile(Path("model.png"), "fit"))


@pytest.mark.parametrize("force", [False, True])
def test_save_model_keeps_both_results_of_concurrent_commands(model_file, function, force):
    other_file = dataclasses.replace(model_file, force=force)
    model_file.save_model(function)
    with pytest.raises(InputError, match=r"another process wrote model\.json .* conflict-"):
        other_file.save_model(xk.Toolbox([function]))
    (conflict_path,) = Path().glob("conflict-*-model.json")
    assert str(xk.load("model.json")) == str(function)
    assert list(xk.load(conflict_path)) == [function.name]


def test_save_model_replaces_its_own_checkpoint(model_file, function):
    model_file.save_model(function)
    model_file.save_model(xk.Toolbox([function]))
    assert list(xk.load("model.json")) == [function.name]


def test_save_model_leaves_no_lock_file(model_file, function):
    model_file.save_model(function)
    assert list(Path().iterdir()) == [Path("model.json")]
