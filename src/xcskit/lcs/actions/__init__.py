"""Representations of the action of a classifier."""
