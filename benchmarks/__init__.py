import station  # noqa: F401  (limits thread pools before NumPy loads)
