"""The short text heterogeneous information network: docs, topics and entities."""
