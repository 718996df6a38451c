"""The parts of `twin soak` that see inside the record, which a simulator may not."""
