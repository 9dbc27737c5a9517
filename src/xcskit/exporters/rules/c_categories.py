"""C string literals, and the tables with which exported C converts text to categories."""

import string
from collections.abc import Iterator

from xcskit.exporters.rules.conversion import CategoryLookup

_UNESCAPED_BYTES = frozenset((string.ascii_letters + string.digits + " _-.,").encode())

# The C counterparts of the keys of `CategoryLookup`.
CATEGORY_FUNCTIONS = r"""enum xk_key_type { XK_TEXT, XK_FOLDED, XK_NUMBER };
struct xk_spelling { enum xk_key_type key_type; const char *key, *category; };

/* Returns the length in bytes of the whitespace character at text, or 0. */
static int xk_count_space_bytes(const char *text) {
    if (text[0] == '\302' && text[1] == '\240') return 2;
    return *text && strchr(" \t\n\r", *text);
}

/* Compares text with key, ignoring the case of ASCII letters and the amount of whitespace. */
static int xk_matches_folded(const char *text, const char *key) {
    for (const char *next = key;; text++, next++) {
        const char *space_start = text;
        while (xk_count_space_bytes(text)) text += xk_count_space_bytes(text);
        if (text != space_start && *text && next != key && *next++ != ' ') return 0;
        if ((*text >= 'A' && *text <= 'Z' ? *text - 'A' + 'a' : *text) != *next) return 0;
        if (!*text) return 1;
    }
}

static int xk_matches_spelling(const char *text, const struct xk_spelling *spelling) {
    const char *end = text + strlen(text);
    if (spelling->key_type == XK_FOLDED) return xk_matches_folded(text, spelling->key);
    while (*text == ' ') text++;
    while (end > text && end[-1] == ' ') end--;
    if (spelling->key_type == XK_NUMBER) {
        if (strchr(text, '.')) {
            while (end > text && end[-1] == '0') end--;
            while (end > text && end[-1] == '.') end--;
        }
        while (text < end && *text == '0') text++;
    }
    size_t length = (size_t)(end - text);
    return length == strlen(spelling->key) && !strncmp(text, spelling->key, length);
}

/* Returns the category of text, NULL if it is missing, or text if no rule tests it. */
static const char *xk_find_category(const char *text, const struct xk_spelling *spelling) {
    for (; text && spelling->key; spelling++) {
        if (xk_matches_spelling(text, spelling)) return spelling->category;
    }
    return text;
}"""


def format_c_string(text: str) -> str:
    r"""Return a C string literal of `text` in UTF-8.

    Special characters are octal escapes, so that none ends the literal or starts a trigraph.

    >>> print(format_c_string('a"??/'))
    "a\042\077\077\057"
    """
    characters = (
        chr(byte) if byte in _UNESCAPED_BYTES else f"\\{byte:03o}"
        for byte in text.encode(errors="replace")
    )
    return '"' + "".join(characters) + '"'


def iter_table_lines(table_name: str, lookup: CategoryLookup) -> Iterator[str]:
    """Yield the definition of the array that `xk_find_category` searches."""
    yield f"static const struct xk_spelling {table_name}[] = {{"
    for key_type, table in zip(("XK_TEXT", "XK_FOLDED", "XK_NUMBER"), lookup):
        for key, category in table.items():
            result = "NULL" if category is None else format_c_string(category)
            yield f"    {{{key_type}, {format_c_string(key)}, {result}}},"
    yield "    {XK_TEXT, NULL, NULL},"
    yield "};"
