"""Seeded athletes, devices and gateways."""
