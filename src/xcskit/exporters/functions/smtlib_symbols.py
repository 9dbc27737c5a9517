"""Converts the names of functions and parameters to SMT-LIB symbols."""

import re
from collections.abc import Sequence

from xcskit.exporters.identifiers import make_identifiers

# The reserved words and commands, then the symbols of the core and bit-vector theories, with the
# extensions of cvc5 and Z3. Quoting does not free them, since |xor| is the same symbol as xor.
_RESERVED_TEXT = """
_ ! as BINARY DECIMAL exists forall HEXADECIMAL lambda let match NUMERAL par STRING assert echo exit
include pop push reset simplify

true false not => and or xor = distinct ite implies iff const concat extract repeat zero_extend
sign_extend rotate_left rotate_right bvnot bvand bvor bvneg bvadd bvmul bvudiv bvurem bvshl bvlshr
bvult bvnand bvnor bvxor bvxnor bvcomp bvsub bvsdiv bvsrem bvsmod bvashr bvule bvugt bvuge bvslt
bvsle bvsgt bvsge bvredor bvredand bvite bvnego bvuaddo bvsaddo bvumulo bvsmulo bvusubo bvssubo
bvsdivo bv2nat bv2int int2bv ubv_to_int sbv_to_int int_to_bv
"""
_RESERVED_SYMBOLS = frozenset(_RESERVED_TEXT.split())
# A hyphenated command, or a symbol that solvers keep for themselves or read as a number.
_RESERVED_PREFIX = re.compile(r"(block|check|declare|define|get|reset|set)-|[@.]|-\d")
_SIMPLE_SYMBOL = re.compile(r"(?!\d)[\w~!$%^&*+=<>.?/@-]+", re.ASCII)
_UNQUOTABLE_CHARACTERS = frozenset("|\\")


def make_symbols(names: Sequence[str]) -> list[str]:
    """Return a distinct symbol that can be declared for each of `names`.

    >>> make_symbols(["x", "net pay", "xor"])
    ['x', '|net pay|', 'xor_']
    """
    valid_names = set(filter(_is_declarable, names))
    invalid_names = [name for name in names if name not in valid_names]
    replacements = make_identifiers(invalid_names, _RESERVED_SYMBOLS | valid_names)
    return [format_symbol(replacements.get(name, name)) for name in names]


def format_symbol(name: str) -> str:
    """Return `name` as a simple symbol, or else as a quoted one."""
    return name if _SIMPLE_SYMBOL.fullmatch(name) else f"|{name}|"


def _is_declarable(name: str) -> bool:
    is_quotable = name.isprintable() and _UNQUOTABLE_CHARACTERS.isdisjoint(name)
    return is_quotable and name not in _RESERVED_SYMBOLS and not _RESERVED_PREFIX.match(name)
