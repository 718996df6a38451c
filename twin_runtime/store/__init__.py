"""The record: the only truth. Its functions take a connection, so callers own transactions."""
