"""A streaming digital-twin runtime for athletes."""
