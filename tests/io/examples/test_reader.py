import gzip

import pytest
from support.input_files import write_file

from xcskit.exceptions import InputError
from xcskit.io.examples.reader import OUTPUT_INDEX, ExampleFiles, read_examples, read_output_names

PARITY_TABLE = "bits,even\n0011,true\n010,false\n1,false\n"
PARITY_EXAMPLES = [("0011", True), ("010", False), ("1", False)]
TABLE_WITHOUT_ZEROS = "bits,n\n" + "".join(f"{number:b},6\n" for number in range(64))
NUMBERED_XOR_TABLE = "id,a,b,y\n1,0,0,0\n10,0,1,1\n11,1,0,1\n100,1,1,0\n"


def read_pairs(directory, content, name="table.csv", **options):
    (pairs,) = read_examples([write_file(directory, content, name)], **options).tables
    return pairs


def read_files(directory, contents, **options):
    paths = [write_file(directory, text, f"{index}.txt") for index, text in enumerate(contents)]
    return read_examples(paths, **options)


@pytest.mark.parametrize(
    "text",
    [
        PARITY_TABLE,
        *(PARITY_TABLE.replace(",", sep) for sep in (";", "\t", "|", ", ", "  ", " ; ")),
        *(PARITY_TABLE.replace("\n", end) for end in ("\r\n", "\r", "\n\n", "\n,\n", ",,\n")),
        "\ufeff" + PARITY_TABLE.upper(),
        "Parity examples\n\n" + PARITY_TABLE,
        "Parity examples,\n,\n" + PARITY_TABLE,
        "sep=;\n" + PARITY_TABLE.replace(",", ";"),
        PARITY_TABLE.removeprefix("bits,even\n"),
        PARITY_TABLE + "Total,1\n",
        PARITY_TABLE.replace("even\n", "even\n(text),(yes/no)\n"),
        'bits,even\n"0011",Yes\n\'010,No\n="1",no',
        "even,bits\ntrue,0011\nfalse,010\nfalse,1\n",
        ",bits,even\n0,0011,true\n1,010,false\n2,1,false\n",
        "bits,even,note\n0011,true,ok\n010,false,\n1,false,\n",
    ],
)
def test_formatting_variants_give_the_same_examples(tmp_path, text):
    assert read_pairs(tmp_path, text) == PARITY_EXAMPLES


def test_compressed_file_gives_the_same_examples(tmp_path):
    content = gzip.compress(PARITY_TABLE.encode())
    assert read_pairs(tmp_path, content, "table.csv.gz") == PARITY_EXAMPLES


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("a,b,y\n0,1,2\n1,1,1.5\n", {}, [("01", 2), ("11", 1.5)]),
        ("x;y\n01;2,5\n", {}, [("01", 2.5)]),
        ("x,y\n0110,01\n1000,10\n", {}, [("0110", "01"), ("1000", "10")]),
        ("x,y\n0110,10\n", {"output_type": "number"}, [("0110", 10)]),
        ("n,y\n12,3\n", {"input_type": "int"}, [(12, 3)]),
        ("y,n,m\n3,12,5\n", {"output": "y", "ignore": ["m"]}, [(12, 3)]),
        ("n,,x,y\n25,,2.5,50\n", {}, [({"n": 25, "x": 2.5}, 50)]),
        ("25,2.5,50\n", {}, [((25, 2.5), 50)]),
    ],
)
def test_inputs_and_outputs_have_the_inferred_or_declared_types(tmp_path, text, options, expected):
    assert read_pairs(tmp_path, text, **options) == expected


def test_empty_column_between_arguments_is_skipped(tmp_path):
    pairs = read_pairs(tmp_path, "n,,x,y\n7,,0.5,3.5\n25,,2,50\n")
    assert pairs[1] == ({"n": 25, "x": 2.0}, 50)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TABLE_WITHOUT_ZEROS, "spreadsheet has probably converted them to numbers"),
        ("bits,n\n1.011E+11,3\n", "line 2.*spreadsheet has converted"),
        ("bits,n\n01,1\n101.0,3\n", "line 3.*spreadsheet has converted"),
        ("bits,n\n01,1\n021,3\n", "line 3.*expected a bit string"),
        ("bits,n\n01,1\n11,\n", "line 3.*expected a Boolean, a number or a bit string"),
        ("a,b,c,y\n0,0,1,odd\n1,1,0,even\n1,0,0,odd\n0,0,0,even\n", "column 'y'.* got 'odd'"),
        ("bits,n\n01,1\n10,1\n11,2,3\n", "line 4 has 3 cells"),
        ("bits,n\n01,10\n001,11\n", "could be numbers"),
        (NUMBERED_XOR_TABLE.replace("id", "case"), "the input column is ambiguous"),
        ("bits,carry,y\n0110,1,0\n0111,0,1\n", "the input column is ambiguous"),
        ('bits,n\n"01,1\n11,2\n', "cannot be read"),
        ("bits\n01\n", "needs at least 2 columns"),
        ("bits,n\n", "no examples"),
        ("", "is empty"),
        (PARITY_TABLE.encode("utf-16"), "not UTF-8"),
    ],
)
def test_invalid_file_is_rejected_with_its_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_pairs(tmp_path, text)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"input": ["a", "A"]}, "`input` names 'a' more than once"),
        ({"input": "y", "output": "y"}, "'y' is in `input`, so it cannot be in `output`"),
        ({"input": "a", "ignore": ["a"]}, "'a' is in `input`, so it cannot be in .* `ignore`"),
        ({"output": "y", "ignore": ["y"]}, "'y' is in both `output` and `ignore`"),
    ],
)
def test_column_may_have_only_one_role(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        read_pairs(tmp_path, NUMBERED_XOR_TABLE, **options)


def test_input_type_bits_accepts_strings_without_leading_zeros(tmp_path):
    assert len(read_pairs(tmp_path, TABLE_WITHOUT_ZEROS, input_type="bits")) == 64


def test_identifier_column_is_not_part_of_the_input(tmp_path):
    inputs = [bits for bits, _ in read_pairs(tmp_path, NUMBERED_XOR_TABLE)]
    assert inputs == ["00", "01", "10", "11"]


def test_outputs_use_the_number_grammar_and_stay_exact(tmp_path):
    text = f'n;y\n1;"1 200,5"\n2;(3)\n3;{10**40 + 1}\n4;25%\n'
    outputs = [output for _, output in read_pairs(tmp_path, text, input_type="int")]
    assert outputs == [1200.5, -3, 10**40 + 1, 0.25]


@pytest.mark.slow
def test_line_over_the_length_limit_is_rejected(tmp_path):
    content = gzip.compress(b"0," * 16_000_000, compresslevel=1)
    with pytest.raises(InputError, match="a line may have"):
        read_pairs(tmp_path, content, "table.gz")


@pytest.mark.parametrize(
    ("text", "row_count"),
    [
        ("00ff,00fe\n1234,1230\n00aa,00a8\n", 3),
        ("beef,beee\n12c4,12c0\n00aa,00a8\n", 3),
        ("00ff,1\n1234,0\n0012,1\n", 3),
        ("face,feed\n1234,1230\n1122,1120\n", 2),
        ("code,beef\n12c4,12c0\n00aa,00a8\n", 2),
    ],
)
def test_first_row_of_hexadecimal_is_not_a_header(tmp_path, text, row_count):
    assert len(read_pairs(tmp_path, text, input_type="hex")) == row_count


def test_result_records_the_names_and_the_hexadecimal_columns(tmp_path):
    assert read_files(tmp_path, ["n,mask,y\n5,0xf,0x3\n"]) == ExampleFiles(
        tables=[[({"n": 5, "mask": "1111"}, "0011")]],
        input_columns=("n", "mask"),
        output_column="y",
        hexadecimal_indices=(1, OUTPUT_INDEX),
        hexadecimal_widths=(0, 4),
    )


def test_later_table_takes_the_order_and_types_of_the_first(tmp_path):
    tables = read_files(tmp_path, ["n,x,y\n5,0.5,2\n", "x,n,y\n7,6,3\n"]).tables
    assert repr(tables[1]) == "[({'n': 6, 'x': 7.0}, 3)]"


def test_pla_files_are_joined_by_their_input_names(tmp_path):
    contents = [".i 2\n.o 1\n.ilb p q\n.type fr\n10 1\n", ".i 2\n.o 1\n.ilb q p\n.type fr\n10 0\n"]
    assert read_files(tmp_path, contents).tables == [[("10", True)], [("01", False)]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (".i 1\n.o 2\n.ob a b\n1 10", ["a", "b"]),
        (".i 1\n.o 1\n1 1", [None]),
        (PARITY_TABLE, [None]),
    ],
)
def test_read_output_names_lists_only_several_outputs(tmp_path, text, expected):
    assert read_output_names(write_file(tmp_path, text)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("frame,y\n0a1b2c,1\nff0102,0\n", (0,)),
        ("frame,y\nfe1b2c,1\nfe01020a,0\n", (0,)),
        ("word,y\n1b2c,1\n1f2,0\n2a3b,1\n", (16,)),
        ("word,y\n0x002c,1\n0x01f2,0\n", (16,)),
        ("left,right,y\n002c,1a2b,1\n01f2,3c4d,0\n", (16, 16)),
    ],
)
def test_only_hexadecimal_numbers_have_a_padding_width(tmp_path, text, expected):
    assert read_files(tmp_path, [text], input_type="hex").hexadecimal_widths == expected


@pytest.mark.parametrize(
    "frames",
    [
        ("fe010a", "fe0a0b0c"),
        ("FE 01 0A", "FE 0A 0B 0C"),
        ("fe:01:0a", "fe:0a:0b:0c"),
        ("0xFE 0x01 0x0A", "0xFE 0x0A 0x0B 0x0C"),
    ],
)
def test_frames_keep_their_lengths(tmp_path, frames):
    pairs = read_pairs(tmp_path, f"frame,y\n{frames[0]},3\n{frames[1]},4\n")
    assert pairs == [(f"{0xFE010A:b}", 3), (f"{0xFE0A0B0C:b}", 4)]


def test_binary_literals_are_bit_strings(tmp_path):
    assert read_pairs(tmp_path, "0b011,0b10\n0b100,0b11\n") == [("011", "10"), ("100", "11")]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (("$12.50", "$7.25"), [12.5, 7.25]),
        (("$2450", "$7"), [2450, 7]),
        (("2 450", "7"), [2450, 7]),
    ],
)
def test_amounts_are_read_as_the_plain_numbers_are(tmp_path, cells, expected):
    pairs = read_pairs(tmp_path, "net,gross\n" + "".join(f"{cell},{cell}\n" for cell in cells))
    assert repr(pairs) == repr(list(zip(expected, expected)))


def test_mixed_currencies_are_rejected(tmp_path):
    with pytest.raises(InputError, match=r"one unit; got '\$5' and '£7'"):
        read_pairs(tmp_path, "net,y\n$5,2\n£7,3\n")


def test_second_file_with_other_column_names_is_rejected(tmp_path):
    with pytest.raises(InputError, match="got the columns 'tare', 'total'"):
        read_files(tmp_path, ["gross,box,y\n9,2,7\n", "tare,total,y\n3,8,5\n"])
