"""Synthetic speech for the voice benchmark and tests."""
