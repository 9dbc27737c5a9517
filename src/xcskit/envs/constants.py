"""Constants that several environments use."""

PAYOFF = 1000.0  # the reward for a correct class or for reaching a goal, as in the literature
