"""The checksum in a rule set's text, which tells whether its statistics survived editing."""

import re
from collections.abc import Iterable

from xcskit._utils.caching import compute_digest

_DIGIT_COUNT = 6
_CHECKSUM_SUFFIX = re.compile(r" \[checksum (\w*)\]$")


def compute_checksum(lines: Iterable[str]) -> str:
    """Return the checksum of `lines`, which ignores their indentation and spacing."""
    return compute_digest([line.split() for line in lines])[:_DIGIT_COUNT]


def append_checksum(lines: list[str]) -> list[str]:
    """Return `lines` with their checksum at the end of the first, which is the header."""
    header, *other_lines = lines
    return [f"{header} [checksum {compute_checksum(lines)}]", *other_lines]


def split_checksum(header: str) -> tuple[str, str | None]:
    """Return `header` without its checksum, and that checksum or None."""
    match = _CHECKSUM_SUFFIX.search(header)
    return (header, None) if match is None else (header[: match.start()], match[1])
