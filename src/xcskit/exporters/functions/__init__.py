"""Exporters of learned functions to Python, C, Verilog and SMT-LIB."""
