"""Exports of models: source code, text, CSV, Graphviz graphs, plots and HTML reports."""

lazy from xcskit.exporters.dispatch import export
lazy from xcskit.exporters.plots import plot_rules

__all__ = ["export", "plot_rules"]
