"""Where a study runs and keeps its finished work: the files and processes that FLMS lacks."""
