import pytest
from support.primitive_references import assert_matches_reference, iter_edge_arguments

from xcskit.dsl.primitives.boolean import GATES, PACKING_PRIMITIVES

REFERENCES = {
    "both": lambda p, q: p and q,
    "either": lambda p, q: p or q,
    "nand": lambda p, q: not (p and q),
    "nor": lambda p, q: not (p or q),
    "negate": lambda p: not p,
    "bit": lambda p: str(int(p)),
    "append": lambda s, p: s + str(int(p)),
}


def test_every_primitive_has_a_reference():
    assert {primitive.name for primitive in [*GATES, *PACKING_PRIMITIVES]} == set(REFERENCES)


@pytest.mark.parametrize("name", REFERENCES)
def test_primitive_matches_its_reference_on_edge_cases(name):
    for arguments in iter_edge_arguments(name):
        assert_matches_reference(name, REFERENCES[name], arguments)
