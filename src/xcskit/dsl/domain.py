"""The domain of a learned function: conditions that exclude the inputs that it has no evidence for.

A condition is an ordinary expression tree, so model files and exports need no other representation.
"""

from typing import NamedTuple

from xcskit.dsl.ast import Tree


class Exclusion(NamedTuple):
    """A set of inputs for which a function is undefined.

    Attributes:
        condition: True for an excluded input. An input for which it has no value is not excluded.
        reason: What the examples cover instead, such as "n is at most 59 in the examples".
    """

    condition: Tree
    reason: str


type Domain = tuple[Exclusion, ...]  # every input that none of these excludes
