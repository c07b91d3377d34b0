"""A picture's overall colour: what a classifier could learn from the stain and the lamp alone."""

import numpy as np

_SAMPLES_A_SIDE = 48


def colour_statistics(rgb: np.ndarray) -> list[float]:
    """The means of red, green and blue, then their standard deviations, from 0 to 1, on a sparse grid."""
    height, width = rgb.shape[:2]
    sample = rgb[:: max(1, height // _SAMPLES_A_SIDE), :: max(1, width // _SAMPLES_A_SIDE)]
    channels = np.ascontiguousarray(sample.reshape(-1, 3).T, np.float32) / 255
    return channels.mean(1).tolist() + channels.std(1).tolist()
