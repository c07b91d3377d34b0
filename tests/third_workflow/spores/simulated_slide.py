import cv2
import numpy as np

PITCH_UM = 30


class Spores:
    classes, mpp = ("fresh", "stale"), 0.5

    def __init__(self, label, seed):
        self.label, self.seed = label or "stale", seed

    def truth(self, x_um, y_um, width, height, mpp):
        labels = np.zeros((height, width), np.int32)
        columns = range(int(x_um // PITCH_UM), int((x_um + width * mpp) // PITCH_UM))
        rows = range(int(y_um // PITCH_UM), int((y_um + height * mpp) // PITCH_UM))
        for number, place in enumerate(((column, row) for row in rows for column in columns), 1):
            chance = np.random.default_rng([self.seed, *place])
            centre = ((place + chance.uniform(0.3, 0.7, 2)) * PITCH_UM - (x_um, y_um)) / mpp
            giant = chance.random() < (0.7 if self.label == "stale" else 0.2)
            cv2.circle(labels, centre.astype(int).tolist(), round((7 if giant else 3) / mpp), number, -1)
        return labels

    def view(self, *view):
        labels = self.truth(*view)
        grain = np.random.default_rng(self.seed).normal(0, 3, (*labels.shape, 1))
        return (np.where(labels[..., None], (70, 50, 90), (225, 205, 220)) + grain).astype(np.uint8)


def build(label, seed):
    return Spores(label, seed)
