"""Normalization and quoting of the text of cells and column names."""

import unicodedata

_MAX_QUOTED_LENGTH = 40
_ASCII_PUNCTUATION = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")


def normalize_text(text: str) -> str:
    """Compose accents (NFC), strip `text`, and replace each run of whitespace with one space."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def fold_text(text: str) -> str:
    """Return a key that ignores case, character width, spacing and typographic punctuation.

    >>> fold_text("  New   YORK ")
    'new york'
    """
    compatible_text = unicodedata.normalize("NFKC", text)
    return normalize_text(compatible_text).casefold().translate(_ASCII_PUNCTUATION)


def fold_name(name: str) -> str:
    """Return the key by which column names are compared: as `fold_text`, with `_` as a space."""
    return fold_text(name.replace("_", " "))


def strip_text_marker(text: str) -> str:
    """Remove the quoting that makes a spreadsheet store a cell as text: '0110 or ="0110"."""
    return text.strip("'=\"") if text.startswith(("'", '="')) else text


def quote_value(value: object) -> str:
    """Quote a user's value for a message, truncating a long one."""
    return repr(str(value)[:_MAX_QUOTED_LENGTH])
