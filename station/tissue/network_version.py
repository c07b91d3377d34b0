"""What can be known about the nucleus network without loading it."""

# The revision of the code round the network, then the start of the weights' SHA-256.
VERSION = "1-52f3ec63"
EMBEDDING_SIZE = 64
