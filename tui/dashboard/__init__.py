"""The terminal dashboard: a disposable client that reads the store and sends commands."""
