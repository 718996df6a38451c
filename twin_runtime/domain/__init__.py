"""The words of the product and their rules. No sockets, files or clock."""
