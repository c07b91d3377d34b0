"""The failure that users are meant to read."""


class StationError(Exception):
    """Its message is one line that names the cause. It may name a case, so it is never logged."""
