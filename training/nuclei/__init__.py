"""Trains the nucleus network. See docs/models.md."""
