"""Trains the nucleus network. See docs/models/nuclei.md."""
