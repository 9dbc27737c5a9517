"""A solver for bit-vector formulas, which reaches larger programs than typed enumeration."""
