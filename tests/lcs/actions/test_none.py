import numpy as np

from xcskit._jit.random import make_rng_state
from xcskit.lcs.actions.none import NoActions
from xcskit.lcs.protocols import ANY_ACTION


def test_every_slot_advocates_the_same_empty_action():
    actions = NoActions()
    x = np.zeros(1)
    rng = make_rng_state(0)
    actions.cover(0, x, ANY_ACTION, rng)
    actions.copy(1, 0)
    actions.mutate(1, x, rng)
    assert actions.compute(1, x, np.zeros(2))
    assert actions.equals(0, 1)
