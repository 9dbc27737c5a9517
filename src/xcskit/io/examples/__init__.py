"""Reading the (input, output) examples of a function from tables and PLA files."""
