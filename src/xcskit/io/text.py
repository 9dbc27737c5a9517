"""Opening text files and standard input, and reading them in blocks of complete lines."""

import codecs
import contextlib
import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from xcskit.exceptions import InputError

type Source = str | os.PathLike[str]  # a path, or "-" for standard input

MAX_LINE_LENGTH = 30_000_000
ENCODING_HINT = 'specify its encoding, as in `encoding="cp1252"` or `encoding="utf-16"`'

_BYTE_ORDER_MARK = "\ufeff"


def get_source_name(source: Source) -> str:
    """Return the name of `source` for messages."""
    return "standard input" if source == "-" else os.fspath(source)


def get_suffix(source: Source) -> str:
    """Return the file extension of `source` in lower case, ignoring a final ".gz"."""
    return Path(get_source_name(source).lower().removesuffix(".gz")).suffix


def require_valid_path(source: Source) -> None:
    """Raise InputError if `source` has a NUL character, for which `open` raises ValueError."""
    if "\0" in os.fspath(source):
        raise InputError(f"a path must not contain a NUL character; got {os.fspath(source)!r}")


@contextlib.contextmanager
def open_text(source: Source, encoding: str | None = None, hint: str = "") -> Iterator[TextIO]:
    """Open a text file for reading, with universal newlines.

    Args:
        source: The file, which is decompressed if its name ends in ".gz"; or "-".
        encoding: The name of a text encoding, or None for UTF-8.
        hint: The end of the error message for a file in another encoding.

    Raises:
        InputError: If `encoding` is unknown, or a read within the block cannot decode or
            decompress the file.
        OSError: If the file cannot be opened.
    """
    name = get_source_name(source)
    codec = encoding or "utf-8-sig"
    require_valid_path(source)
    _require_text_codec(codec)
    try:
        if source == "-":
            stream = io.BufferedReader(io.FileIO(sys.stdin.fileno(), closefd=False))
            yield io.TextIOWrapper(stream, codec)
        else:
            open_file = gzip.open if name.lower().endswith(".gz") else open
            with open_file(source, "rt", encoding=codec) as file:
                yield file
    except UnicodeError:
        hint = hint or "save it as UTF-8"
        raise InputError(f"{name} is not {encoding or 'UTF-8'} text; {hint}") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{name} cannot be read as gzip: {error}") from None


def read_block(file: TextIO, size: int, name: str) -> str:
    """Read `size` characters and the rest of their last line.

    Args:
        file: The file to read.
        size: The minimum number of characters, unless the file ends first.
        name: The file's name, for error messages.

    Returns:
        Text that ends in a newline, or "" at the end of the file. Byte-order marks, which remain
        inside concatenated files, are removed.

    Raises:
        InputError: If the line is too long, or the text has a NUL character.
    """
    text = file.read(size)
    line_remainder = file.readline(MAX_LINE_LENGTH + 1)
    line_start = text.rpartition("\n")[2]
    if len(line_start) + len(line_remainder.removesuffix("\n")) > MAX_LINE_LENGTH:
        raise InputError(
            f"{name} cannot be read: a line may have at most {MAX_LINE_LENGTH:,} characters"
        )
    text = (text + line_remainder).replace(_BYTE_ORDER_MARK, "")
    if "\0" in text:
        raise InputError(
            f'{name} has NUL characters; remove them or, if it is UTF-16, set `encoding="utf-16"`'
        )
    return text + "\n" if text and not text.endswith("\n") else text


def split_lines(block: str) -> list[str]:
    """Split a result of `read_block` into lines. `str.splitlines` would split at form feeds too."""
    return block.split("\n")[:-1]


def _require_text_codec(codec: str) -> None:
    """Raise InputError for an unknown `codec`, or for one such as "hex" that is not for text."""
    try:
        codecs.encode("", codec).decode(codec)
    except LookupError, TypeError, AttributeError, ValueError:
        raise InputError(
            f"`encoding` must be a text encoding, such as 'cp1252' or 'utf-16'; got {codec!r}"
        ) from None
