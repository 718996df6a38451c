"""Bytes in, readings out: one adapter for each vendor."""
