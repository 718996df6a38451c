"""The soak test: gateways, servers and faults, and a ledger of what was acknowledged."""
