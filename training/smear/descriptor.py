"""The descriptor: half of it learns pbc's classes, and half learns to tell every cell from every other.

Classes alone would fold all lymphocytes into one point. The second half keeps what differs between
them, and since neighbours, stain and focus change from view to view, only the cell itself can serve.
"""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from station.workflows.smear.columns import LEARNED_SIZE
from station.workflows.smear.descriptor import FIELD_UM, SIDE
from training.smear import augment, sources
from training.smear.cells import cells_of, pasted, pick, red_cells, view_of, with_neighbour
from training.smear.loop import Residual, convolution, export, stacked, train

HALF = LEARNED_SIZE // 2
BCCD_CLASSES = ("neutrophil", "eosinophil", "lymphocyte", "monocyte", "basophil")


class Descriptor(nn.Module):
    def __init__(self, classes, cells):
        super().__init__()
        self.fine = nn.Sequential(convolution(3, 16, 2, kernel=4), convolution(16, 32, 2), Residual(32))
        self.middle = nn.Sequential(convolution(32, 64, 2), Residual(64))
        self.coarse = nn.Sequential(convolution(64, 128, 2), Residual(128), convolution(128, 192, kernel=1))
        self.head = nn.Sequential(nn.BatchNorm1d(256), nn.Linear(256, 2 * HALF))
        self.classes = nn.Parameter(torch.randn(classes, HALF) * 0.2)
        self.register_buffer("cells", functional.normalize(torch.randn(cells, HALF)))

    def forward(self, absorbed):
        """(n, 2, HALF): the kind of cell and its detail, each of unit length."""
        middle = self.middle(self.fine(3 * absorbed - 0.8))
        pooled = torch.cat([middle[..., 3:9, 3:9].mean((2, 3)), self.coarse(middle).mean((2, 3))], 1)
        return functional.normalize(self.head(pooled).float().reshape(-1, 2, HALF), dim=2)


def sample(random, cell, others, fields):
    zoom = SIDE * sources.MPP / FIELD_UM * np.exp(random.normal(0, 0.09))
    stain, parts = view_of(random, cell, zoom, SIDE, random.normal(0, 2, 2), stretch=0.03)
    if (chance := random.random()) < 0.35:
        stain = pasted(red_cells(random, fields, zoom, SIDE), stain, parts > 0)
    if 0.2 < chance < 0.6:
        around = augment.tinted(random, stain, augment.log_uniform(random, 0.1, 2.5), 0.15)
        stain = pasted(around, stain, parts > 0)
    if random.random() < 0.1:
        stain = with_neighbour(random, stain, parts, cell.diameter_px * zoom / 2, pick(random, others), zoom)
    if random.random() < 0.1:
        stain[augment.cut_off(random, 34)] = 0
    strength = max(random.uniform(-0.9, 1), 0)  # half are nearly as they came
    return augment.photograph(random, stain, 0.12 + 0.9 * strength, 0.1 + 1.5 * strength)


def run(work, minutes, rate):
    random, fields = np.random.default_rng(round(minutes * 60)), sources.bccd()
    cells = cells_of(sources.pbc(work)) + [cell for cell in cells_of(fields) if cell.label in BCCD_CLASSES]
    classes = sorted({cell.label for cell in cells})
    labels = torch.tensor([classes.index(cell.label) for cell in cells])
    # Platelets are learnt at once; the myeloid classes run into each other.
    effort = {"platelet": 0.3, "ig": 1.6, "neutrophil": 1.2, "monocyte": 1.3, "lymphocyte": 1.3}
    chances = np.array([effort.get(cell.label, 0.85) for cell in cells])
    network = Descriptor(len(classes), len(cells))

    def loss_of_batch():
        chosen = random.choice(len(cells), 32, replace=False, p=chances / chances.sum())
        pictures, which = stacked((sample(random, cells[index], cells, fields), index) for index in chosen)
        kind, detail = network(pictures).unbind(1)
        with torch.autocast("cpu", enabled=False):
            by_class = 8 * kind @ functional.normalize(network.classes).T
            by_cell = 10 * detail @ network.cells.clone().T
            network.cells[which] = functional.normalize(network.cells[which] + detail.detach())
            naming = functional.cross_entropy(by_class, labels[which], label_smoothing=0.05)
            return naming + 0.15 * functional.cross_entropy(by_cell, which)

    train(network, loss_of_batch, minutes, work / "descriptor.pt", rate)
    export(network, "descriptor", ["halves"], {0: "cells"})
