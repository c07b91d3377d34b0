"""The outliner: a U-Net that draws the cell in the middle of a crop, and its nucleus."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from station.workflows.smear import networks
from training.smear import augment
from training.smear.cells import cells_of, pasted, pick, red_cells, view_of, with_neighbour
from training.smear.loop import Residual, convolution, doubled, export, read_back, stacked, train
from training.smear.sources import LABORATORIES, UNSURE, outlined

STEPS, RATE = 500, 5e-4
SIDE = 96


class Outliner(nn.Module):
    def __init__(self):
        super().__init__()
        self.at_48 = convolution(4, 16, 2, kernel=4)
        self.at_24 = nn.Sequential(convolution(16, 32, 2), Residual(32))
        self.at_12 = nn.Sequential(convolution(32, 64, 2), Residual(64))
        self.at_6 = nn.Sequential(convolution(64, 96, 2), Residual(96), Residual(96))
        self.whole = nn.Conv2d(96, 96, 1)
        self.up_12 = nn.Sequential(nn.Conv2d(96, 64, 1), convolution(64, 64))
        self.up_24 = nn.Sequential(nn.Conv2d(64, 32, 1), convolution(32, 32))
        self.up_48 = nn.Sequential(nn.Conv2d(32, 16, 1), convolution(16, 16))
        self.head = nn.Conv2d(16, 2, 3, padding=1)
        axis = torch.linspace(-1, 1, SIDE)
        self.register_buffer("radius", torch.hypot(axis[:, None], axis)[None, None])

    def forward(self, absorbed):
        """(n, 2, 96, 96) logits of cell and nucleus."""
        darkest = functional.avg_pool2d(absorbed, 8).mean(1, keepdim=True).amax((2, 3), keepdim=True)
        planes = [absorbed * (2 / darkest.clamp(min=0.3)) - 0.5, self.radius.expand_as(absorbed[:, :1])]
        at_48 = self.at_48(torch.cat(planes, 1).contiguous(memory_format=torch.channels_last))
        at_24 = self.at_24(at_48)
        at_12 = self.at_12(at_24)
        features = self.at_6(at_12)
        features = features + self.whole(features.mean((2, 3), keepdim=True))
        for (narrow, merge), skipped in ((self.up_12, at_12), (self.up_24, at_24), (self.up_48, at_48)):
            features = merge(doubled(narrow(features)) + skipped)
        return functional.interpolate(
            self.head(features).float().contiguous(), scale_factor=2.0, mode="bilinear"
        )


def sample(random, groups, fields):
    if random.random() < 0.06:  # nothing in the middle
        zoom = SIDE / random.uniform(140, 320)
        stain, parts = red_cells(random, fields, zoom, SIDE), np.zeros((SIDE, SIDE), np.uint8)
        if random.random() < 0.4:
            stain = with_neighbour(random, stain, parts, 22, pick(random, groups[0]), zoom)
        stain = augment.tinted(random, stain, augment.log_uniform(random, 0.5, 4), 0.2)
        return augment.photograph(random, stain, 1, 1.5), parts

    cell = pick(random, pick(random, groups))
    close = random.random() < 0.7  # a second look, framed by the first
    field_px = max(cell.diameter_px * random.uniform(1.25, 1.85), 90) if close else random.uniform(170, 340)
    zoom = SIDE / field_px
    shift = random.normal(0, 2.5 if close else 0.13 * cell.diameter_px * zoom, 2)
    stain, parts = view_of(random, cell, zoom, SIDE, shift, stretch=0.09)
    if random.random() < 0.45:
        film = red_cells(random, fields, zoom * random.uniform(0.8, 1.1), SIDE)
        if random.random() < 0.3:  # a thick film
            film = np.maximum(film, red_cells(random, fields, zoom, SIDE))
        stain = pasted(film, stain, parts > 0)
    if random.random() < 0.75:
        stain = augment.restain_parts(random, stain, parts)
    if random.random() < 0.2:
        stain = with_neighbour(
            random, stain, parts, cell.diameter_px * zoom / 2, pick(random, groups[0]), zoom
        )
    if random.random() < 0.12:
        beyond = augment.cut_off(random, 40)
        stain[beyond], parts[beyond] = 0, 0
    picture = augment.photograph(random, stain, random.uniform(0.2, 1.2), 1.9)
    if random.random() < 0.25:  # a weak objective
        picture = augment.coarsened(random, picture, max(random.uniform(2, 6.5) * zoom, 1))
    return picture, parts


def loss(logits, parts):
    truth = torch.stack([parts > 0, parts == 2], 1).float()
    known = torch.stack([torch.ones_like(parts), parts != UNSURE], 1).float()
    entropy = functional.binary_cross_entropy_with_logits(logits, truth, known)
    drawn = logits.sigmoid() * known
    dice = (2 * (drawn * truth).sum((2, 3)) + 30) / ((drawn + truth).sum((2, 3)) + 30)
    return 2 * entropy + 1 - dice.mean()


def run(sources, steps, rate, start, out):
    """Starts from the shipped weights, or from the export `start`."""
    random, network = np.random.default_rng(steps), Outliner()
    real = {name: cells_of(outlined(sources.laboratory(name))) for name in LABORATORIES}
    shares = [(real[name], {"pbc": 8, "bccd": 5}.get(name, 3)) for name in real]
    shares += [(cells_of(sources.invented_cells()), 3), (cells_of(sources.drawn_fields()), 1)]
    groups, fields = [cells for cells, share in shares if cells for _ in range(share)], sources.red_cells()

    def batch(count):
        return stacked(sample(random, groups, fields) for _ in range(count))

    def loss_of_batch():
        pictures, parts = batch(16)
        return loss(network(pictures), parts)

    read_back(network, start or networks.path("outliner"), batch(64)[0])
    train(network, loss_of_batch, steps, rate)
    export(network, out, ["logits"], {0: "cells"})
