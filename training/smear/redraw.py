"""Self-training: the outliner redraws pbc's masks, which are therefore model-labelled."""

import cv2
import numpy as np
import torch

from station.imaging.resize import resized
from station.workflows.smear.crops import absorbed
from training.smear import sources
from training.smear.first_masks import UNSURE, central_piece, dark_part
from training.smear.outliner import SIDE, Outliner


def dice(first, second):
    return 2 * (first & second).sum() / max(first.sum() + second.sum(), 1)


def predicted(network, rgb):
    """The cell and nucleus of a pbc picture, from the mean over its half turn."""
    crop = torch.from_numpy(absorbed(resized(rgb, SIDE, SIDE)[None], np.full(3, sources.GLASS)))
    with torch.no_grad(), torch.autocast("cpu", torch.bfloat16):
        upright, turned = network(torch.cat([crop, crop.flip(2, 3)]))
    cell, nucleus = (cv2.resize(plane.numpy(), rgb.shape[:2]) > 0 for plane in upright + turned.flip(1, 2))
    cell = central_piece(cell)
    return cell, cell & nucleus


def run(work):
    network = Outliner().eval()
    network.load_state_dict(torch.load(work / "outliner.pt", weights_only=True))
    masks = []
    for rgb, first, label in sources.pbc(work):
        cell, nucleus = predicted(network, rgb)
        if first is not None and (cell.sum() < 200 or dice(cell, first > 0) > 0.95):
            cell = (first > 0).view(np.uint8)  # colour follows the edge more closely
        if cell.sum() >= 200 and label != "platelet":
            dark, _ = dark_part(rgb, cell)
            if dice(dark, nucleus) > 0.93 and label != "basophil":
                nucleus = dark
            elif label == "basophil" or dice(dark, nucleus) < 0.75:
                nucleus = cell * (UNSURE - 1)
        masks.append(cell + cell * nucleus)
    np.save(work / "masks.npy", masks)
