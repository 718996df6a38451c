"""Models that forecast scores, and how they are trained and judged. No sockets, files or clock."""
