"""The descriptor names a cell, and describes it in two halves: its kind and its detail.

Classes alone would fold all lymphocytes into one point. The detail keeps the directions in which
cells of one class differ more than two views of one cell do, whose stain, focus and neighbours differ.
"""

import tempfile
from pathlib import Path

import numpy as np
import scipy.linalg
import torch
from onnxruntime import quantization
from torch import nn
from torch.nn import functional

from station.workflows.smear.cell_types import DAMAGED, OUTPUTS
from station.workflows.smear.columns import LEARNED_SIZE
from station.workflows.smear.descriptor import SIDE
from training.smear import loop
from training.smear.resnet import Stages
from training.smear.scenes import Scenes

STEPS, RATE = 12_000, 1.5e-3
HALF, POOLED = LEARNED_SIZE // 2, 128 + 256


class Descriptor(nn.Module):
    def __init__(self):
        super().__init__()
        self.stages = Stages()
        self.kind = nn.Sequential(nn.BatchNorm1d(POOLED), nn.Dropout(0.1), nn.Linear(POOLED, HALF))
        self.detail = nn.Linear(POOLED, HALF).requires_grad_(False)
        self.classes = nn.Parameter(torch.randn(len(OUTPUTS), HALF) * 0.2)

    def pooled(self, absorbed):
        second, third = self.stages(1.5 - 4 * absorbed)
        return torch.cat([second[..., 2:8, 2:8].mean((2, 3)), third.mean((2, 3))], 1)

    def forward(self, absorbed):
        """The logits of OUTPUTS, and the learned values: the kind, of unit length, then the detail."""
        pooled = self.pooled(absorbed)
        kind = functional.normalize(self.kind(pooled))
        return 8 * kind @ functional.normalize(self.classes).T, torch.cat([kind, self.detail(pooled)], 1)


@torch.no_grad()
def fit_detail(network, scenes, most=48):
    """Discriminant analysis in which every cell is a class of its own, seen twice."""
    between, within = [], []
    for (label, name), cells in scenes.groups.items():
        if label in ("platelet", DAMAGED) or name == "drawn":
            continue
        chosen = cells[: most * (3 if label in ("lymphocyte", "blast") else 1)]
        views = []
        for _ in range(2):
            stains = (scenes.of_cell(cell, False, scenes.zoom(0.03)) for cell in chosen)
            views.append(network.pooled(*loop.stacked([scenes.photographed(one, 0.1)] for one in stains)))
        between.append((views[0] + views[1]) / 2 - (views[0] + views[1]).mean(0) / 2)
        within.append(views[0] - views[1])
    signal, noise = (np.cov(torch.cat(each).numpy(), rowvar=False) for each in (between, within))
    noise += 0.1 * noise.trace() / POOLED * np.eye(POOLED)
    strengths, axes = scipy.linalg.eigh(signal, noise, subset_by_index=(POOLED - HALF, POOLED - 1))
    network.detail.weight[:] = torch.from_numpy((axes / np.sqrt(2 * strengths.sum())).T[::-1].copy())
    network.detail.bias[:] = -network.detail.weight @ network.kind[0].running_mean


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, scenes, batches):
        self.batches = ({"absorbed": scenes.batch(8)[0].contiguous().numpy()} for _ in range(batches))

    def get_next(self):
        return next(self.batches, None)


def export(network, scenes, path, batches):
    """The convolutions run in 8 bits."""
    with tempfile.TemporaryDirectory() as folder:
        loop.export(network, exact := Path(folder) / "float.onnx", ["logits", "learned"], {0: "cells"}, SIDE)
        quantization.quantize_static(
            exact,
            path,
            Calibration(scenes, batches),
            op_types_to_quantize=["Conv", "Relu", "Add", "MaxPool"],
            per_channel=True,
            reduce_range=True,  # 7-bit weights cannot overflow on processors without VNNI
            activation_type=quantization.QuantType.QUInt8,
            extra_options={"CalibMovingAverage": True},
        )


def run(sources, steps, rate, start, out):
    """Starts from ImageNet's weights, or from the checkpoint `start`."""
    network, scenes = Descriptor(), Scenes(np.random.default_rng(steps), sources)
    if start:
        network.load_state_dict(torch.load(start, weights_only=True))
    else:
        network.stages.load_pretrained()

    def loss_of_batch():
        pictures, labels = scenes.batch()
        return functional.cross_entropy(network(pictures)[0], labels, label_smoothing=0.03)

    loop.train(network, loss_of_batch, steps, rate)
    torch.save(network.state_dict(), sources.work / f"descriptor-{steps}.pt")
    fit_detail(network, scenes)
    export(network, scenes, out, batches=min(steps, 30))
