"""Helpers of the code generators: valid identifiers, and the definitions that a file needs."""

import re
from collections.abc import Iterable

from xcskit._utils.text import format_names
from xcskit.dsl.library import Toolbox
from xcskit.exceptions import InputError

_UNQUALIFIED_NAME = re.compile(r"(?<![\w.])\w+")  # excludes attributes, such as `sqrt` in math.sqrt


def make_identifiers(names: Iterable[str], reserved: Iterable[str] = ()) -> dict[str, str]:
    """Map each of `names` to a distinct ASCII identifier that is not in `reserved`.

    >>> make_identifiers(["net pay", "net-pay", "1st", "if"], reserved=["if"])
    {'net pay': 'net_pay', 'net-pay': 'net_pay_', '1st': 'f_1st', 'if': 'if_'}
    """
    used_identifiers = set(reserved)
    identifiers: dict[str, str] = {}
    for name in dict.fromkeys(names):
        identifier = re.sub(r"\W", "_", name, flags=re.ASCII).strip("_")
        if not identifier or identifier[0].isdigit():
            identifier = f"f_{identifier}"
        while identifier in used_identifiers:
            identifier += "_"
        used_identifiers.add(identifier)
        identifiers[name] = identifier
    return identifiers


def list_required_definitions(library: dict[str, str], text: str) -> list[str]:
    """Return the definitions that some source code uses, directly or indirectly.

    Args:
        library: The source code of each available definition, by name.
        text: The source code to search for those names.

    Returns:
        Values of `library` in topological order: each follows the definitions that it uses.
    """
    visited_names = set()
    definitions = []

    def visit_source(source: str) -> None:
        for name in _UNQUALIFIED_NAME.findall(source):
            if name in library and name not in visited_names:
                visited_names.add(name)
                visit_source(library[name])
                definitions.append(library[name])

    visit_source(text)
    return definitions


def require_built_in(toolbox: Toolbox) -> None:
    """Raise InputError if `toolbox` calls a user-defined primitive, which has no exported form."""
    names = [primitive.name for primitive in toolbox.primitives() if not primitive.is_built_in]
    if names:
        raise InputError(
            f"user-defined primitives cannot be exported as code; got {format_names(names)}"
        )
