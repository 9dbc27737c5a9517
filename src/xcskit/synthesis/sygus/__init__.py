"""Parsing and solving SyGuS programming-by-example tasks over bit vectors."""
