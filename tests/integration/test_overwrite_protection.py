"""No command overwrites a file that was created from other inputs, unless it is forced."""

import shutil
from pathlib import Path

import pytest

import xcskit as xk

SEESAW_DIRECTORY = Path(__file__).parents[2] / "examples" / "seesaw"
FIT_OPTIONS = ("--target", "y", "--seed", 0)
FIT_COMMAND = ("fit", "costs.2031.csv", *FIT_OPTIONS)
MODEL_NAME = "costs.2031.xcskit.json"
TOOLBOX_NAME = "seesaw.xcskit.json"
THRESHOLDS = {"costs.2031.csv": 3, "costs.2032.csv": 4, "other/costs.2031.csv": 5}


@pytest.fixture(autouse=True)
def _write_tables(tmp_path):
    (tmp_path / "other").mkdir()
    for name, threshold in THRESHOLDS.items():
        lines = [f"{index % 9},{index % 9 > threshold}\n" for index in range(60)]
        (tmp_path / name).write_text("x,y\n" + "".join(lines))


@pytest.fixture
def assert_requires_force(command):
    """Return a function that checks that a command overwrites a file only with --force."""

    def check_command(file_name, *arguments):
        path = Path(file_name)
        original_content = path.read_bytes()
        result = command(*arguments)
        assert result.returncode == 2, result.stderr
        assert "--force" in result.stderr
        assert path.read_bytes() == original_content
        assert command(*arguments, "--force").returncode == 0
        assert path.read_bytes() != original_content

    return check_command


@pytest.fixture
def _learn_toolbox(command):
    shutil.copytree(SEESAW_DIRECTORY, ".", dirs_exist_ok=True)
    assert command("learn", "seesaw.toml", "--seed", 0).returncode == 0


def write_curriculum(layer_name):
    """Write a curriculum of one layer, and return its path."""
    path = Path(f"{layer_name}.toml")
    path.write_text(f'[[layer]]\nname = "{layer_name}"\nexamples = "half.csv"\n')
    return path


def test_fit_keeps_one_model_per_table(command):
    for name in ("costs.2031.csv", "costs.2032.csv", "costs.2031.csv"):
        assert command("fit", name, *FIT_OPTIONS).returncode == 0
    assert len(list(Path().glob("*.xcskit.json"))) == 2


def test_fit_protects_the_model_of_another_table(command, assert_requires_force):
    command(*FIT_COMMAND)
    assert_requires_force(MODEL_NAME, "fit", "other/costs.2031.csv", *FIT_OPTIONS)


def test_fit_protects_the_model_of_another_target(command, assert_requires_force):
    command(*FIT_COMMAND)
    assert_requires_force(MODEL_NAME, "fit", "costs.2031.csv", "--target", "x", "--seed", 0)


def test_fit_protects_a_model_saved_from_python(command, assert_requires_force):
    command(*FIT_COMMAND)
    xk.save(xk.load(MODEL_NAME), "copy.json")
    assert_requires_force("copy.json", *FIT_COMMAND, "-o", "copy.json")


def test_fit_never_overwrites_its_input(command):
    assert "is an input" in command(*FIT_COMMAND, "-o", "costs.2031.csv", "--force").stderr


@pytest.mark.usefixtures("_learn_toolbox")
def test_learn_adds_to_the_toolbox_of_another_curriculum(command):
    result = command("learn", write_curriculum("middle"), "-o", TOOLBOX_NAME, "--seed", 0)
    assert result.returncode == 0
    assert len(xk.load(TOOLBOX_NAME)) == 5


@pytest.mark.usefixtures("_learn_toolbox")
def test_learn_fresh_protects_the_toolbox_of_another_curriculum(assert_requires_force):
    arguments = ("learn", write_curriculum("left_ones"), "-o", TOOLBOX_NAME, "--fresh", "--seed", 0)
    assert_requires_force(TOOLBOX_NAME, *arguments)


@pytest.mark.usefixtures("_learn_toolbox")
def test_discover_protects_a_toolbox_with_the_same_default_name(assert_requires_force):
    shutil.copy("half.csv", "seesaw.csv")
    assert_requires_force(TOOLBOX_NAME, "discover", "seesaw.csv", "--seed", 0)


def test_plot_protects_an_unrelated_file(assert_requires_force):
    Path("thesis.pdf").write_bytes(b"%PDF-1.7 unrelated")
    assert_requires_force("thesis.pdf", *FIT_COMMAND, "--plot", "thesis.pdf")


def test_plot_and_export_are_regenerated_after_the_table_changes(command):
    fit_command = (*FIT_COMMAND, "--plot", "rules.pdf")
    export_command = ("export", MODEL_NAME, "--to", "csv", "-o", "rules.csv")
    command(*fit_command)
    command(*export_command)
    original_export = Path("rules.csv").read_text()
    shutil.copy("costs.2032.csv", "costs.2031.csv")
    assert command(*fit_command).returncode == 0
    assert command(*export_command).returncode == 0
    assert Path("rules.csv").read_text() != original_export


def test_export_protects_the_export_of_another_model(command, assert_requires_force):
    command(*FIT_COMMAND)
    command("fit", "other/costs.2031.csv", *FIT_OPTIONS, "-o", "other.json")
    command("export", MODEL_NAME, "--to", "csv", "-o", "rules.csv")
    assert_requires_force("rules.csv", "export", "other.json", "--to", "csv", "-o", "rules.csv")


def test_export_protects_an_edited_export(command, assert_requires_force):
    export_command = ("export", MODEL_NAME, "--to", "csv", "-o", "rules.csv")
    command(*FIT_COMMAND)
    command(*export_command)
    Path("rules.csv").write_text(Path("rules.csv").read_text() + "a comment")
    assert_requires_force("rules.csv", *export_command)


def test_read_only_model_is_not_overwritten(command):
    command(*FIT_COMMAND)
    Path(MODEL_NAME).chmod(0o444)
    assert "read-only" in command(*FIT_COMMAND).stderr
    with pytest.raises(PermissionError):
        xk.save(xk.load(MODEL_NAME), MODEL_NAME)


def test_model_and_export_can_be_written_to_standard_output(cli, tmp_path):
    model_path = tmp_path / "model.json"
    model_path.write_text(cli(*FIT_COMMAND, "-o", "/dev/stdout").stdout)
    result = cli("export", model_path, "--to", "csv", "-o", "/dev/stdout")
    assert result.stdout == xk.export(xk.load(model_path), "csv")


def test_reproduce_protects_an_unrelated_report(command):
    Path("other/report.html").write_text("unrelated")
    result = command("reproduce", "--quick", "-o", "other")
    assert result.returncode == 2
    assert "another origin" in result.stderr
    assert Path("other/report.html").read_text() == "unrelated"
