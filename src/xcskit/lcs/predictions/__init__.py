"""Models of the payoff of a classifier."""
