"""Dynamical genetic programming (DGP), after Preen and Bull. Start at `genome.py`.

Each classifier is an asynchronous Boolean or fuzzy logic network, which is both its condition and
its action.
"""
