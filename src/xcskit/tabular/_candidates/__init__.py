"""Generating and refining the candidate terms of a rule ensemble."""
