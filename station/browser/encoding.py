"""JSON as the page reads it."""

import msgspec


def encoded(value: object) -> bytes:
    """Arrays become flat lists, and pictures Base64."""
    return msgspec.json.encode(value, enc_hook=lambda array: array.ravel().tolist())
