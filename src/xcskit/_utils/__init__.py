"""Helpers that depend on neither Numba nor pandas."""
