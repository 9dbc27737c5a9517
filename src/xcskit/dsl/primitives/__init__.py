"""The built-in operations of the expression language.

Each primitive is declared once, as a function that runs both compiled and on Python's unbounded
integers, together with its implementation in each export format. It returns None where it is
undefined. As in the manual, `x` and `y` are numbers, `s` and `t` are bit strings, and `p` and `q`
are Booleans.

Names of primitives are printed and stored, and their order of declaration determines their opcodes
and seeded results. Neither may change.
"""
