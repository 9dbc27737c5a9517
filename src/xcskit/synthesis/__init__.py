"""Inductive program synthesis: the simplest formula that is consistent with labeled examples."""

lazy from xcskit.synthesis.discovery import discover

__all__ = ["discover"]
