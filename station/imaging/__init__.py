"""Frames, picture files, scale, flat field, quality, outlines and overlap."""
