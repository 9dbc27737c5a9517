from support.input_files import write_file
from support.prediction_inputs import MODEL_DIRECTORY

TOOLBOX_PATH = MODEL_DIRECTORY / "toolbox-typed.json"


def test_predict_passes_its_options_and_writes_csv(command, tmp_path):
    write_file(tmp_path, "flag:size\n1:5\n")
    options = ["--function", "run", "--sep", ":", "--column", "size", "--column", "flag"]
    result = command("predict", TOOLBOX_PATH, "table.csv", *options)
    assert result.stdout == "length,bit,run\n5,True,6\n"


def test_predict_names_its_own_option_in_an_error(command, tmp_path):
    write_file(tmp_path, b"x\n\xe9\n")
    result = command("predict", TOOLBOX_PATH, "table.csv", "--function", "is_hot")
    assert result.returncode == 2
    assert '--encoding "cp1252"' in result.stderr
