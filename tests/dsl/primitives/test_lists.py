import itertools

import pytest
from support.primitive_references import (
    assert_matches_reference,
    iter_edge_arguments,
)

from xcskit.dsl.primitives.lists import LIST_PRIMITIVES


def split_blocks(s, size):
    if size < 1:
        return None
    return ["".join(block) for block in itertools.batched(s, min(size, len(s) + 1), strict=False)]


REFERENCES = {
    "blocks": split_blocks,
    "count": len,
    "item": lambda numbers, index: numbers[index] if 0 <= index < len(numbers) else None,
    "total": sum,
    "largest": lambda numbers: max(numbers, default=None),
    "smallest": lambda numbers: min(numbers, default=None),
    "strided": lambda s, start, step: s[start::step] if start >= 0 and step > 0 else None,
}


def test_every_primitive_has_a_reference():
    assert {primitive.name for primitive in LIST_PRIMITIVES} == set(REFERENCES)


@pytest.mark.parametrize("name", REFERENCES)
def test_primitive_matches_its_reference_on_edge_cases(name):
    for arguments in iter_edge_arguments(name):
        assert_matches_reference(name, REFERENCES[name], arguments)
