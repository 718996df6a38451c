"""One module for each subject, each with its `pages`."""
