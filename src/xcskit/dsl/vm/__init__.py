"""The compiled interpreter of the expression language."""
