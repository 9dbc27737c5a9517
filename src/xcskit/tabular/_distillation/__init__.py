"""Fitting a stacked teacher model, and distilling it into a few terms."""
