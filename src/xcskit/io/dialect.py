"""The options that override what the table reader would infer from a file."""

from typing import Annotated, Literal

import msgspec

from xcskit.exceptions import InputError

_SEPARATORS_BY_NAME = {
    "tab": "\t",
    "\\t": "\t",
    "space": " ",
    "spaces": " ",
    "comma": ",",
    "semicolon": ";",
}
_RESERVED_CHARACTERS = '"\r\n\x1f\0'  # \x1f is the tokenizer's end-of-row sentinel


class Dialect(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How a table file is written. An option that is None is inferred from the file.

    Attributes:
        sep: The character between cells, or its name, such as "tab". A space represents any run of
            spaces and tabs.
        header: The line number of the header, counted from 1; or 0 if there is no header.
        decimal: The decimal separator.
        encoding: The text encoding. It is never inferred: None means UTF-8.
        sheet: The name or number of a workbook's sheet.
        all_rows: Whether to keep rows that look like units, totals, padding or repeated headers.
    """

    sep: str | None = None
    header: Annotated[int, msgspec.Meta(ge=0)] | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    sheet: str | None = None
    all_rows: bool = False

    def __post_init__(self) -> None:
        separator = self.separator
        if separator is None:
            return
        if len(separator) != 1 or not separator.isascii() or separator in _RESERVED_CHARACTERS:
            raise InputError(
                "`sep` must be 'tab', 'space', or one ASCII character other than a double quote or "
                f"a line break; got {self.sep!r}"
            )

    @property
    def separator(self) -> str | None:
        """The character that `sep` represents."""
        if self.sep is None:
            return None
        return _SEPARATORS_BY_NAME.get(self.sep.lower(), self.sep)
