from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from xcskit.exceptions import InputError
from xcskit.exporters.identifiers import (
    list_required_definitions,
    make_identifiers,
    require_built_in,
)


@given(st.lists(st.text("a1_ é-", max_size=3)))
def test_make_identifiers_gives_distinct_unreserved_identifiers(names):
    identifiers = list(make_identifiers(names, reserved=["a"]).values())
    assert len(set(identifiers)) == len(set(names))
    assert all(identifier.isidentifier() and identifier.isascii() for identifier in identifiers)
    assert "a" not in identifiers


def test_required_definitions_follow_their_dependencies():
    library = {"outer": "outer = inner()", "inner": "inner = 1", "unused": "unused = 2"}
    assert list_required_definitions(library, "outer() + inner()") == [
        "inner = 1",
        "outer = inner()",
    ]


def test_required_definitions_allow_mutual_recursion():
    library = {"even": "even = odd", "odd": "odd = even"}
    assert list_required_definitions(library, "even") == ["odd = even", "even = odd"]


def test_required_definitions_ignore_attributes_and_longer_names():
    assert list_required_definitions({"floor": "floor = 1"}, "math.floor(floors)") == []


def test_require_built_in_names_only_the_user_defined_primitives():
    primitives = [
        SimpleNamespace(name="ones", is_built_in=True),
        SimpleNamespace(name="mirror", is_built_in=False),
    ]
    with pytest.raises(InputError, match=r"got 'mirror'$"):
        require_built_in(SimpleNamespace(primitives=lambda: primitives))
