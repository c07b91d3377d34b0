"""The two networks that rank mitoses, and the crops that they learn from."""

from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import nn
from torch.nn import functional

from station.workflows.tissue.mitosis import CLOSE_PX, CROP_UM, GLANCE_PX
from station.workflows.tissue.tiles import outline
from training.nuclei import fields
from training.nuclei.model import layer
from training.nuclei.variation import photographed, restained, turn
from training.public_data import read, rows

MITOSES, OTHERS = 16, 32  # in a batch
KEPT_OUT_EVERY = 10  # MIDOG's crops name no patients, so what is kept out is single crops
CLEAR_OF_MITOSIS_UM = 9


class Place(NamedTuple):
    rgb: np.ndarray
    centre: np.ndarray  # x, y
    mpp: float


class Crops:
    """Mitoses and other nuclei. The others are drawn by how much they looked like mitoses when last seen."""

    def __init__(self, limit=None):
        self.mitoses, beside = [], []
        for number, row in enumerate(rows("mitoses/midog")[:limit]):
            if number % KEPT_OUT_EVERY:
                rgb, mpp = read("mitoses/midog", row), float(row["mpp"])
                middle, centres = (np.array(rgb.shape[1::-1]) - 1) / 2, _centres(rgb, mpp)
                apart = np.hypot(*(centres - middle).T) * mpp
                self.mitoses.append(Place(rgb, middle, mpp))
                self.mitoses += [Place(rgb, centre, mpp) for centre in centres[apart < 3.5][:1]]
                whole = np.abs(centres - middle).max(1) * mpp < 13
                beside += [Place(rgb, each, mpp) for each in centres[whole & (apart > CLEAR_OF_MITOSIS_UM)]]
        outlined = [
            Place(field.rgb, centre, field.mpp)
            for name in fields.SETS
            for field in fields.training_fields(name, limit)
            for centre in field.centres
        ]
        dotted = [
            Place(field.rgb, centre, field.mpp)
            for field in fields.dotted_fields(kept_out=False, limit=limit)
            for centre in _centres(field.rgb, field.mpp)
        ]
        groups = beside, outlined, dotted
        self.others = [place for group in groups for place in group]
        self.shares = np.concatenate([np.full(len(group), 1 / len(group)) for group in groups])
        self.likeness = np.full(len(self.others), 0.1)

    def draw(self, rng):
        """Mitoses and then others, as a glance and a close look see them, and which others they are."""
        odds = (self.shares * (self.likeness.clip(max=0.5) + 0.01)).cumsum()
        others = np.searchsorted(odds, rng.random(OTHERS) * odds[-1])
        places = [self.mitoses[index] for index in rng.integers(len(self.mitoses), size=MITOSES)]
        places += [self.others[index] for index in others]
        close = np.array([_crop(place, rng) for place in places], np.float32)
        small = [cv2.resize(crop, (GLANCE_PX, GLANCE_PX), interpolation=cv2.INTER_AREA) for crop in close]
        return np.array(small), close, others


def _centres(rgb, mpp):
    labels = outline(rgb, mpp).labels
    y, x = np.nonzero(labels)
    sums = [np.bincount(labels[y, x], weights, labels.max() + 1)[1:] for weights in (x, y, None)]
    return np.column_stack(sums[:2]) / sums[2][:, None]


def _crop(place, rng):
    rgb, centre, mpp = place
    reach = round(CROP_UM / mpp)
    # Nuclei beside a mitosis lie near the picture's edge, so an edge must say nothing about the answer.
    spans = np.where(rng.random(4) < 0.15, rng.uniform(3, 9, 4) / mpp, reach)
    left, top = np.maximum(centre - spans[:2], 0).astype(int)
    right, bottom = (centre + spans[2:]).astype(int) + 1
    rgb, centre = rgb[top:bottom, left:right], centre - (left, top)
    if mpp < 0.4 and rng.random() < 0.4:  # nor must the fineness of the scan
        rgb = cv2.resize(rgb, None, fx=mpp / 0.5, fy=mpp / 0.5, interpolation=cv2.INTER_AREA)
        centre, mpp = (centre + 0.5) * mpp / 0.5 - 0.5, 0.5
    step = CROP_UM / CLOSE_PX / mpp * np.exp(rng.normal(-0.03, 0.13))
    linear = turn(rng) * (step, rng.choice([-1, 1]) * step)
    shift = centre + rng.normal(0, 0.5 / mpp, 2) - linear @ np.full(2, (CLOSE_PX - 1) / 2)
    crop = cv2.warpAffine(
        rgb,
        np.column_stack([linear, shift]),
        (CLOSE_PX, CLOSE_PX),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REFLECT,
    )
    return photographed(restained(crop, rng, strength=0.6), rng, coarsest=1.8)


class Looker(nn.Module):
    """The log odds of a mitosis in the middle of each crop. Each crop is levelled by its own colours."""

    def __init__(self, *layers):
        super().__init__()
        self.layers = nn.Sequential(*layers)

    def forward(self, crops):
        crops = crops.permute(0, 3, 1, 2) + 4
        crops = crops * crops.mean((2, 3), keepdim=True).reciprocal() - 1  # far quicker than dividing
        crops = crops * ((crops * crops).mean((1, 2, 3), keepdim=True).sqrt() + 0.1).reciprocal()
        return self.layers(crops).mean((1, 2, 3))


class MitosisRanker(nn.Module):
    """`glance` sees every nucleus, coarsely. `close` sees the few that it passes."""

    def __init__(self):
        super().__init__()
        self.glance = Looker(layer(3, 16, 4, 2), layer(16, 24, 4, 2), layer(24, 48, 4, padding=0), _last(48))
        self.close = Looker(
            layer(3, 16, 4, 2),
            layer(16, 32, 4, 2),
            layer(32, 32, padding=0),
            layer(32, 48, 4, 2, padding=0),
            layer(48, 64, padding=0),
            _last(64),
        )

    def loss(self, crops, rng):
        small, pictures, others = crops.draw(rng)
        odds = torch.stack([self.glance(torch.from_numpy(small)), self.close(torch.from_numpy(pictures))])
        crops.likeness[others] = odds[1, MITOSES:].detach().sigmoid().numpy()
        truth = torch.where(torch.arange(len(pictures)) < MITOSES, 0.98, 0.005)
        return functional.binary_cross_entropy_with_logits(odds, truth.expand_as(odds))


def _last(channels):
    return nn.Conv2d(channels, 1, 1)
