"""The coach's rules, as data, and the alerts that they open. No sockets, files or clock."""
