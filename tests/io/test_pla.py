import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.input_files import write_file

from xcskit.exceptions import InputError, InputNote
from xcskit.io.examples.reader import read_examples
from xcskit.io.pla import is_pla, read_pla

AND_GATE = [("00", False), ("01", False), ("10", False), ("11", True)]
AND_GATE_FILES = [
    (".i 2\n.o 1\n.ilb p\n  q\n11 1", ["output0"]),
    (".i 2\n.o 2\n.ob up\n\n down\n11 11", ["up", "down"]),
    (".i 2\n.o 2\n.ob q#1 q#2 # both\n11 11", ["q#1", "q#2"]),
    (".i 2\n.o 1\n.author nobody\n11 1", ["output0"]),
    ("An AND gate\n.i 2\n.o 1\n11 1", ["output0"]),
]
LINES = st.sampled_from(
    [
        *(".i 2", ".o 1", ".o 0", ".i", ".i ²", ".type fr", ".type", ".ob a b", ".ilb a", ".e"),
        *("01 1", "-", "1", "é"),
    ]
)


def parse_pla(directory, text):
    return read_pla(write_file(directory, text, "f.pla"))


def read_outputs(directory, text):
    pla = parse_pla(directory, text)
    return {name: pla.list_examples(name) for name in pla.output_names}


def list_on_set(examples):
    return [bits for bits, is_on in examples if is_on]


@pytest.mark.parametrize(
    ("directive", "expected"),
    [
        ("", {"00": True, "01": False, "11": False}),
        (".type f", {"00": True, "01": False, "10": False, "11": False}),
        (".type fr", {"00": True, "01": False}),
        (".type fdr", {"00": True, "01": False}),
        (".type r", {"00": True, "01": False, "10": True, "11": True}),
        (".type dr", {"00": True, "01": False, "11": True}),
    ],
)
def test_type_determines_the_listed_and_implied_sets(tmp_path, directive, expected):
    pla = parse_pla(tmp_path, f".i 2\n.o 1\n{directive}\n00 1\n01 0\n10 -\n11 ~\n.e")
    assert dict(pla.list_examples()) == expected


def test_cubes_may_have_dashes_synonyms_comments_and_line_breaks(tmp_path):
    text = "# title\r\n.I 2\r\n.o 2\r\n.ob a b\r\n\r\n1 2 | 43 # note\r\n-1\r\n~1\r\n.end\r\nrest"
    outputs = read_outputs(tmp_path, text)
    assert list_on_set(outputs["a"]) == ["10", "11"]
    assert list_on_set(outputs["b"]) == ["01", "11"]


@pytest.mark.parametrize(("text", "names"), AND_GATE_FILES)
def test_read_pla_accepts_the_syntax_of_the_manual(tmp_path, text, names):
    assert read_outputs(tmp_path, text) == dict.fromkeys(names, AND_GATE)


@pytest.mark.parametrize(("text", "names"), AND_GATE_FILES)
def test_pla_content_is_detected_under_another_extension(tmp_path, text, names):
    path = write_file(tmp_path, text, "gate.txt")
    assert read_examples([path], output=names[0]).tables == [AND_GATE]


@pytest.mark.parametrize("content", [b"a,b\n0,1\n", b"\xff"])
def test_is_pla_rejects_other_content(tmp_path, content):
    assert not is_pla(write_file(tmp_path, content))


def test_is_pla_does_not_consume_standard_input():
    assert not is_pla("-")


@pytest.mark.parametrize(
    ("line", "message"),
    [("Gate", "skipped line 1 as a title"), (".author me", "line 1: skipped .* '.author'")],
)
def test_read_pla_warns_of_a_skipped_line(tmp_path, line, message):
    with pytest.warns(InputNote, match=message):
        parse_pla(tmp_path, f"{line}\n.i 1\n.o 1\n1 1")


def test_list_inputs_keeps_the_order_of_the_file(tmp_path):
    assert parse_pla(tmp_path, ".i 2\n.o 1\n1- 1\n00 0").list_inputs() == ["10", "11", "00"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f".i 60\n.o 1\n.type fr\n{'-' * 60} 1", "more than the limit"),
        (f".i 60\n.o 1\n{'0' * 60} 1", "more than the limit"),
        (".i 1\n.o 1\n.type fr\n- 1\n0 0", "input 0 is both ON and OFF"),
        (".i 2\n.o 1\n0x 1", "line 3: a cube must have"),
        (".i 2\n.o 1\n001 1", "line 3: a cube must have"),
        (".i 2\n.o 1\n11 1\n00", "ends inside the cube '00'"),
        (".i 2\n.o 1", "has no cubes"),
        (".i 2\n.i 2", "line 2: .i must occur only once"),
        (".o 0", "must be an integer from 1 to 100,000; got '0'"),
        (".type x", "must be one of f, r, .*; got 'x'"),
        (".i 2\n.ilb a a", "2 distinct names; got 'a', 'a'"),
        (".i 2\n.ilb a\n.o 1", "line 2: .* 2 distinct names; got 'a'"),
        (".mv 3 2 4", "not supported"),
        ("00 1", "must come before"),
    ],
)
def test_invalid_file_is_rejected(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_outputs(tmp_path, text)


@pytest.mark.parametrize(
    ("output", "message"), [(None, "set `output` to one of 'a', 'b'"), ("c", "no output 'c'")]
)
def test_list_examples_requires_a_valid_output_name(tmp_path, output, message):
    with pytest.raises(InputError, match=message):
        parse_pla(tmp_path, ".i 1\n.o 2\n.ob a b\n1 10").list_examples(output)


@pytest.mark.slow
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=300)
@given(st.lists(LINES))
def test_any_text_gives_examples_or_an_input_error(tmp_path, lines):
    try:
        outputs = read_outputs(tmp_path, "\n".join(lines))
    except InputError as error:
        assert "f.pla" in str(error)
    else:
        assert all(len(bits) == 2 for examples in outputs.values() for bits, _ in examples)


@pytest.mark.slow
def test_size_limit_counts_a_listed_row_once(tmp_path):
    assert len(parse_pla(tmp_path, f".i 20\n.o 1\n{'1' * 20} 1\n").list_examples()) == 2**20


def test_size_limit_applies_to_each_output_separately(tmp_path):
    cubes = "".join(f"{index % 32:05b}{'-' * 9} {1 << index % 8:08b}\n" for index in range(1200))
    examples = parse_pla(tmp_path, f".i 14\n.o 8\n{cubes}").list_examples("output7")
    assert len(list_on_set(examples)) == 4 * 2**9
