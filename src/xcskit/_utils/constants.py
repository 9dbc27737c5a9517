"""Offsets that keep a non-negative denominator from being zero."""

EPSILON = 1e-12  # the default
MIN_MAGNITUDE = 1e-300  # where the result must not depend on the scale of the data
