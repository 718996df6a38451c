"""FLMS (Mullick et al. 2024): rank sensor combinations and models on small longitudinal data.

Start from `panel.make_panel` and `study.run_study`. The live twins import only `live`, so
that they never load the compiler behind `kernels`.
"""
