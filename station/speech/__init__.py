"""Recognisers, phrases and synthesis."""
