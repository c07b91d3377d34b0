"""The blood smear workflow: leukocytes, their descriptors, retrieval."""
