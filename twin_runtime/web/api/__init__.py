"""The JSON API: one module for each subject, each with its `endpoints`."""
