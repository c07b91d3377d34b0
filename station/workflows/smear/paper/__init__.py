"""The published segmentation of Comaniciu et al., kept as the reference."""
