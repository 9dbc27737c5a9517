"""How `xcskit predict` distinguishes input columns from outputs and identifiers."""

from pathlib import Path

import pytest
from support.synthesis import list_all_strings

import xcskit as xk
from xcskit.cli.predict_file import iter_predictions


@pytest.fixture
def predict_table(command):
    """Return a function that runs `xcskit predict` on the text of a table."""

    def run_predict(model_path, text, *options):
        Path("new.csv").write_text(text)
        return command("predict", model_path, "new.csv", *options)

    return run_predict


@pytest.fixture
def paper_model_path(paper_toolbox, tmp_path):
    path = tmp_path / "paper"
    xk.save(paper_toolbox, path)
    return path


@pytest.mark.parametrize(
    "text",
    [
        "b0,b1,b2,b3\n1,1,0,1",
        "b0,b1,b2,b3,y\n1,1,0,1,1",
        "id,b0,b1,b2,b3\nfirst,1,1,0,1",
        "x,y\n1101,1",
    ],
)
def test_output_column_is_not_read_as_a_bit(paper_toolbox, tmp_path, text):
    path = tmp_path / "table.csv"
    path.write_text(text)
    (predictions,) = iter_predictions(paper_toolbox, path, function="sum_mod2")
    assert predictions.to_numpy().tolist() == [["1101", 1]]


def test_no_input_bit_is_dropped(command, predict_table):
    rows = [",".join([*bits, str(bits.count("1") % 2)]) for bits in list_all_strings(7)]
    Path("sum.csv").write_text("\n".join(["p0,p1,p2,p3,p4,p5,carry,odd", *rows]))
    assert command("discover", "sum.csv", "--seed", 0).returncode == 0

    for text, expected_row in {
        "p0,p1,p2,p3,p4,p5,carry\n0,0,0,0,0,0,1": "0000001,1",
        "carry,p0,p1,p2,p3,p4,p5,odd\n1,0,0,0,0,0,0,1": "0000001,1",
        "0,0,0,0,0,0,0,1": "00000001,1",
    }.items():
        assert predict_table("sum.xcskit.json", text).stdout.split()[1] == expected_row

    result = predict_table("sum.xcskit.json", "p0,p1,p2,p3,p4,p5,carry,borrow\n0,0,0,0,0,0,1,1")
    assert "'borrow' is missing or unexpected" in result.stderr


@pytest.mark.parametrize(
    ("function_name", "text", "expected_row"),
    [
        ("kbits_given_length", "id,n\n1,50", "50,5"),
        ("sum_mod2", "who,bits\nme,0111", "0111,1"),
        ("sum_mod2", "row0,row1,key0,key1\n1,0,1,1\n0,1,1,1", "1011,1"),
    ],
)
def test_inputs_are_distinguished_from_identifiers(
    predict_table, paper_model_path, function_name, text, expected_row
):
    result = predict_table(paper_model_path, text, "--function", function_name)
    assert result.stdout.split()[1] == expected_row


@pytest.mark.parametrize("text", ["a,b,c\n1,,1\n0,,1\n", "a,b,c\n1,1,1\n0,,1\n0,,1\n"])
def test_bit_column_with_missing_values_is_reported(predict_table, paper_model_path, text):
    assert "column 'b'" in predict_table(paper_model_path, text, "--function", "sum_mod2").stderr
