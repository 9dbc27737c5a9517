"""Representations of the condition of a classifier."""
