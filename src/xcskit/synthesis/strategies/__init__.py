"""Solvers for special classes of program, which enumeration would not reach in time."""
