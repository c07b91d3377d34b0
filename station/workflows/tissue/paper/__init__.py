"""The published method of Spyridonos et al., kept as the reference."""
