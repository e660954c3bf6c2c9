"""The one training loop, and what a model hands it."""
