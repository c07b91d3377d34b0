"""What the workflows share: neighbours, votes and validation by patient."""
