"""Functions that are learned from files on the command line, and then applied and exported."""

import random

import pytest

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def write_lines(path, *lines):
    path.write_text("".join(f"{line}\n" for line in lines))


def test_pla_file_gives_one_function_per_output(cli, tmp_path):
    rows = (f"{n:08b} {n.bit_count() % 2}{int(n.bit_count() > 4)}" for n in range(256))
    write_lines(tmp_path / "two.pla", ".i 8", ".o 2", ".ob odd majority", *rows)
    assert cli("discover", "two.pla", "--seed", 0).returncode == 0

    predictions = cli("predict", "two.xcskit.json", "two.pla", "--function", "odd").stdout
    assert predictions.splitlines()[:3] == ["input,odd", "00000000,False", "00000001,True"]
    assert "def majority(bits)" in cli("export", "two.xcskit.json", "--to", "python").stdout
    verilog = cli("export", "two.xcskit.json", "--to", "verilog", "--bits", 9, "--function", "odd")
    assert "module odd" in verilog.stdout


def test_too_few_examples_exit_with_code_1(cli, tmp_path):
    write_lines(tmp_path / "few.csv", "a,b,y", "0,0,0", "0,1,1", "1,0,1")
    result = cli("discover", "few.csv")
    assert result.returncode == 1
    assert "too few" in result.stderr


def test_bit_columns_are_matched_by_name(cli, tmp_path):
    rows = (",".join(f"{n:07b}{int(n >> 5 == 2)}") for n in range(128))
    write_lines(tmp_path / "bits.csv", "a,b,c,d,e,f,g,y", *rows)
    cli("discover", "bits.csv", "--seed", 0)

    reordered = cli("predict", "bits.xcskit.json", "-", stdin="B,A,c,d,e,f,g\n0,1,0,0,0,0,0\n")
    assert reordered.stdout.split()[1] == "1000000,1"
    incomplete = cli("predict", "bits.xcskit.json", "-", stdin="b,c,d,e,f,g\n1,0,0,0,0,0\n")
    assert "'a' is missing" in incomplete.stderr


def test_hexadecimal_columns_are_named_arguments(command, tmp_path):
    rng = random.Random(0)
    pairs = [(rng.getrandbits(16), rng.getrandbits(16)) for _ in range(200)]
    rows = (
        f"{index};{a:04X};0x{b:04x};{(a + b) & 0xFFFF:04x};{a > b}"
        for index, (a, b) in enumerate(pairs)
    )
    write_lines(tmp_path / "words.csv", "id;left;right;sum;more", *rows)
    result = command("discover", "words.csv", "--target", "sum", "--target", "more", "--seed", 0)
    assert "sum(left, right) = wrapping_add(" in result.stdout
    assert "'left' as hex" in result.stderr

    write_lines(tmp_path / "new.csv", "right,left", "1001,0011")
    result = command("predict", "words.xcskit.json", "new.csv", "--function", "sum")
    assert result.stdout.split() == ["left,right,sum", "0x0011,0x1001,0x1012"]

    write_lines(tmp_path / "misspelled.csv", "right,lift", "1001,0011")
    result = command("predict", "words.xcskit.json", "misspelled.csv", "--function", "sum")
    assert "'left'" in result.stderr


def test_hexadecimal_without_leading_zeros_keeps_its_width(command, tmp_path):
    pairs = [divmod(n * 7919 % 65536, 256) for n in range(200)]
    rows = (f"{a:#x},{b:#x},{(a + b) & 0xFF:#x}" for a, b in pairs)
    write_lines(tmp_path / "sums.csv", "a,b,y", *rows)
    assert command("discover", "sums.csv", "--seed", 0).returncode == 0

    write_lines(tmp_path / "new.csv", "a,b", "0x1,0xF")
    assert command("predict", "sums.xcskit.json", "new.csv").stdout.split()[1] == "0x01,0x0f,0x10"


def test_curriculum_file_accepts_numbers_lists_and_noise(command, tmp_path):
    rng = random.Random(0)
    points = [(rng.randrange(50), rng.randrange(999) / 100) for _ in range(300)]
    write_lines(tmp_path / "products.csv", "n,x,y", *(f"{n},{x},{n * x:.2f}" for n, x in points))
    rows = []
    for index in range(300):
        values = [rng.randrange(99) / 10 for _ in range(2 + index % 5)]
        label_error = 1 if index % 30 == 0 else 0
        rows.append(f"{' '.join(map(str, values))},{max(values) + label_error}")
    write_lines(tmp_path / "maxima.csv", "xs,y", *rows)
    write_lines(
        tmp_path / "layers.toml",
        '[[layer]]\nname = "cost"\nexamples = "products.csv"',
        '[[layer]]\nname = "top"\nexamples = "maxima.csv"\nnoise = 0.1\ninput_type = "reals"',
    )
    assert command("learn", "layers.toml", "--seed", 0).returncode == 0

    write_lines(tmp_path / "numbers.csv", "x,n", "0.5,30")
    result = command("predict", "layers.xcskit.json", "numbers.csv", "--function", "cost")
    assert result.stdout.split() == ["n,x,cost", "30,0.5,15"]

    write_lines(tmp_path / "list.csv", "p,q,r", "1,7.55,3")
    result = command("predict", "layers.xcskit.json", "list.csv", "--function", "top")
    assert result.stdout.splitlines()[1] == "1 7.55 3,7.55"
