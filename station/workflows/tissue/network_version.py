"""What can be known about the nucleus network without loading it."""

# The revision of the code round the networks, then the start of the SHA-256 of their weights.
VERSION = "5-5714b971"
EMBEDDING_SIZE = 64
