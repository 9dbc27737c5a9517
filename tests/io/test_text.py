import gzip
import io
import sys

import pytest
from support.input_files import write_file

from xcskit.exceptions import InputError
from xcskit.io import text as text_module
from xcskit.io.text import get_source_name, get_suffix, open_text, read_block, split_lines

COMPRESSED = gzip.compress(b"a,b\n" * 100)


def read_text(*arguments):
    with open_text(*arguments) as file:
        return file.read()


def test_get_source_name_names_standard_input():
    assert get_source_name("-") == "standard input"


def test_get_suffix_ignores_case_and_compression():
    assert get_suffix("data/Table.CSV.GZ") == ".csv"


def test_open_text_removes_the_byte_order_mark_and_translates_newlines(tmp_path):
    assert read_text(write_file(tmp_path, "\ufeffa\r\nb\r")) == "a\nb\n"


def test_open_text_decodes_a_compressed_file(tmp_path):
    path = write_file(tmp_path, gzip.compress("é".encode("cp1252")), "table.csv.gz")
    assert read_text(path, "cp1252") == "é"


def test_open_text_reads_standard_input_and_leaves_it_open(tmp_path, monkeypatch):
    with write_file(tmp_path, "é").open("rb") as stream:
        monkeypatch.setattr(sys, "stdin", stream)
        assert read_text("-") == "é"
        assert stream.read() == b""


def test_open_text_converts_a_decoding_error(tmp_path):
    with pytest.raises(InputError, match=r"table\.csv is not UTF-8 text; save it as UTF-8"):
        read_text(write_file(tmp_path, b"\xe9"))


@pytest.mark.parametrize(
    "content",
    [b"not gzip", COMPRESSED[:-10], COMPRESSED[:10] + b"\xff" * 20],
    ids=["no header", "truncated", "corrupt"],
)
def test_open_text_converts_a_decompression_error(tmp_path, content):
    with pytest.raises(InputError, match="cannot be read as gzip"):
        read_text(write_file(tmp_path, content, "table.gz"))


@pytest.mark.parametrize("encoding", ["klingon", "hex", "rot13", "undefined", "utf\0"])
def test_open_text_rejects_an_invalid_encoding(tmp_path, encoding):
    with pytest.raises(InputError, match="`encoding` must be a text encoding"):
        read_text(write_file(tmp_path, ""), encoding)


def test_open_text_rejects_a_path_with_a_nul_character():
    with pytest.raises(InputError, match="must not contain a NUL"):
        read_text("a\0b")


def test_read_block_returns_complete_lines():
    file = io.StringIO("abc\ndef\n\ufeffghi")
    assert [read_block(file, 5, "t.csv") for _ in range(3)] == ["abc\ndef\n", "ghi\n", ""]


def test_read_block_rejects_a_line_far_over_the_limit(monkeypatch):
    monkeypatch.setattr(text_module, "MAX_LINE_LENGTH", 10)
    with pytest.raises(InputError, match="a line may have at most 10 characters"):
        read_block(io.StringIO("a" * 100), 5, "t.csv")


def test_read_block_suggests_utf_16_for_nul_characters():
    with pytest.raises(InputError, match='`encoding="utf-16"`'):
        read_block(io.StringIO("a\0b\0"), 5, "t.csv")


def test_split_lines_splits_only_at_newlines():
    assert split_lines("a\fb\n\nc\n") == ["a\fb", "", "c"]


@pytest.mark.parametrize("size", [1, 5, 10])
def test_line_limit_includes_the_text_before_the_block_boundary(monkeypatch, size):
    monkeypatch.setattr(text_module, "MAX_LINE_LENGTH", 10)
    assert read_block(io.StringIO("a" * 10 + "\n"), size, "t.csv") == "a" * 10 + "\n"
    with pytest.raises(InputError, match="at most 10 characters"):
        read_block(io.StringIO("a" * 11 + "\n"), size, "t.csv")
