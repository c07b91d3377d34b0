"""The workflows and what they share. Nothing here knows the store or the bus."""
