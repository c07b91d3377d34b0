"""The reference library of a laboratory: import, training, queries and archives."""
