import pytest

from xcskit.exceptions import InputError
from xcskit.io.pla import is_pla, read_pla


def test_each_line_is_an_output_that_ends_with_the_input_zero(tmp_path):
    path = tmp_path / "gates.truth"
    path.write_text("0010\n1110\n\n")
    assert is_pla(path)
    pla = read_pla(path)
    assert pla.input_names == ("x1", "x0")
    assert [bits for bits, value in pla.list_examples("output0") if value] == ["01"]
    assert [bits for bits, value in pla.list_examples("output1") if not value] == ["00"]


@pytest.mark.parametrize("line", ["011", "01", "0x10"])
def test_invalid_line_is_named(tmp_path, line):
    path = tmp_path / "gates.truth"
    path.write_text(f"0110\n{line}\n")
    with pytest.raises(InputError, match=f"line 2: .* got '{line}'"):
        read_pla(path)
