"""Strongly typed genetic programming of code fragments, and their extraction as functions."""
