"""The running service: intake, the twins' actors, the trainer and the outbox."""
