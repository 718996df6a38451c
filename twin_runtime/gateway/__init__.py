"""The sending side of the protocol, for gateways and scripts."""
