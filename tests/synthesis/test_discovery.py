import math

import pytest
from support.synthesis import N, label_inputs, make_function

from xcskit.dsl.library import Toolbox
from xcskit.exceptions import InputError
from xcskit.synthesis.discovery import discover

IDENTITY_PAIRS = label_inputs(lambda n: n, range(20))
TOOLBOX = Toolbox([make_function(N, [N], name="formula")])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "one of `examples` and `oracle` is required; got neither"),
        ({"examples": IDENTITY_PAIRS, "oracle": len}, "got both"),
        ({"examples": IDENTITY_PAIRS, "lengths": [4]}, r"`lengths` requires `oracle`; got \[4\]"),
        ({"oracle": len, "lengths": [-4]}, "`lengths` takes .* got -4"),
        ({"oracle": len, "max_seconds": 0}, "`max_seconds` must be greater than 0; got 0"),
        ({"oracle": len, "max_megabytes": math.nan}, "`max_megabytes` must be greater than 0"),
        ({"oracle": len, "noise": 0.5}, "`noise`"),
        ({"examples": "task.sl", "noise": 0.1}, "neither `toolbox` nor `noise`"),
        ({"examples": IDENTITY_PAIRS, "toolbox": TOOLBOX}, "has a function named 'formula'"),
        ({"examples": [(0, (1, 2)), (1, (1,))]}, r"same outputs.*got \(1, 2\) and \(1,\)"),
        ({"examples": [(0, {"a": 1}), (1, {"b": 1})]}, "same outputs"),
        ({"examples": [(0, ())]}, "at least one output"),
        ({"examples": [(0, (1, 2)), 5]}, r"an \(input, output\) pair; got 5"),
    ],
)
def test_discover_rejects_invalid_arguments(arguments, message):
    with pytest.raises(InputError, match=message):
        discover(**arguments)


@pytest.mark.requires_jit
def test_discover_accepts_a_mapping_of_examples():
    assert repr(discover(dict(IDENTITY_PAIRS), name="same", random_state=0)) == "same(n) = n"


@pytest.mark.requires_jit
def test_tuple_outputs_give_a_toolbox_of_numbered_functions():
    toolbox = discover(label_inputs(lambda n: (n, n * n), range(20)), name="f", random_state=0)
    assert {name: function(13) for name, function in toolbox.items()} == {"f1": 13, "f2": 169}


@pytest.mark.requires_jit
def test_on_progress_receives_nondecreasing_sizes():
    sizes = []
    discover(label_inputs(lambda n: n * n, range(20)), random_state=0, on_progress=sizes.append)
    assert sizes == sorted(sizes)
    assert sizes[-1] == 4
