"""A signed case as the laboratory system takes it, and its delivery."""
