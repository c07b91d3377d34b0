"""Makes the pictures in docs/images."""
