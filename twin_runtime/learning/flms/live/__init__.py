"""FLMS as a candidate of `auto`. It uses closed forms only, and imports nothing of the study."""
