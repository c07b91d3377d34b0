"""The network and its loss."""

import torch
from torch import nn
from torch.nn import functional

from training.nuclei.fields import SETS

MAPS = 4  # cover (a logit), depth (a logit), offset x, offset y
OFFSET_UNIT_PX = 4


def _layer(inputs, outputs, kernel=3, stride=1):
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Network(nn.Module):
    """A U-Net on cells of 2, 4 and 8 pixels, whose last layer writes each cell's four pixels."""

    def __init__(self, fine=32, middle=64, coarse=96):
        super().__init__()
        self.fine = nn.Sequential(_layer(3, fine, 4, 2), _layer(fine, fine))
        self.middle = nn.Sequential(_layer(fine, middle, stride=2), _layer(middle, middle))
        self.coarse = nn.Sequential(
            _layer(middle, coarse, stride=2), _layer(coarse, coarse), _layer(coarse, middle)
        )
        self.middle_up = _layer(middle, middle)
        self.narrow = _layer(middle, fine, 1)
        self.fine_up = nn.Sequential(_layer(fine, fine), _layer(fine, fine))
        self.head = nn.Conv2d(fine, 4 * MAPS, 1)
        # Each set's annotators draw wider or tighter. That is learnt here and left out of the export,
        # so the rest of the network gains nothing by telling the sets apart by their look.
        self.habits = nn.Parameter(torch.zeros(len(SETS), 4 * MAPS, fine))

    def features(self, pictures):
        fine = self.fine(pictures)
        middle = self.middle(fine)
        middle = self.middle_up(middle + functional.interpolate(self.coarse(middle), scale_factor=2))
        return self.fine_up(fine + functional.interpolate(self.narrow(middle), scale_factor=2)), middle

    def forward(self, pictures, sources):
        fine = self.features(pictures)[0].permute(0, 2, 3, 1)
        weights = self.head.weight.flatten(1) + (self.habits - self.habits.mean(0))[sources]
        cells = (fine.flatten(1, 2) @ weights.mT).float() + self.head.bias
        return functional.pixel_shuffle(cells.mT.unflatten(2, fine.shape[1:3]).contiguous(), 2)


def loss(maps, targets):
    cover, depth, offsets = targets[:, 0], targets[:, 1], targets[:, 2:4]
    cover_weight, depth_weight, offset_weight = targets[:, 4], targets[:, 5], targets[:, 6]
    cross_entropy = functional.binary_cross_entropy_with_logits
    found = maps[:, 0].sigmoid() * cover_weight
    dice = 1 - (2 * (found * cover).sum() + 1) / (found.sum() + cover.sum() + 1)
    miss = ((maps[:, 2:] * OFFSET_UNIT_PX - offsets).square().sum(1) + 0.05).sqrt()
    return (
        cross_entropy(maps[:, 0], cover, cover_weight)
        + 0.5 * dice
        + 2 * cross_entropy(maps[:, 1], depth, depth_weight)
        + 4 * (miss * offset_weight).mean()
    )
