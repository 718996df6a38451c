"""The `twin` command, which wires everything together."""
