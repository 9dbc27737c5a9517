"""Readers of input files: tables, examples of a function, PLA files, mazes and S-expressions."""

lazy from xcskit.io.dialect import Dialect
lazy from xcskit.io.examples.reader import read_examples
lazy from xcskit.io.maze import read_maze
lazy from xcskit.io.pla import read_pla
lazy from xcskit.io.table import Table, open_table

__all__ = ["Dialect", "Table", "open_table", "read_examples", "read_maze", "read_pla"]
