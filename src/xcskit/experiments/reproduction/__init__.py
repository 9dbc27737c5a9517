"""The experiments of the papers on layered learning (XCSCF*) and on fuzzy DGP (fDGP-XCSF).

Each experiment has two modules: `<name>_runs` produces a tidy table, and `<name>_analysis` turns it
into figures, tables and verdicts. Stored runs stay valid when only the analysis is edited.
"""
