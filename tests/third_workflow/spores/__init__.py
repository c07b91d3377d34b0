"""A toy workflow that counts dark spores. Its test drops this folder into a copy of station/workflows."""
