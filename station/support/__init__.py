"""Plumbing that every part may use: files, packing, processes, kernels and text."""
