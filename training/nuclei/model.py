"""The two networks, each with its loss."""

import torch
from torch import nn
from torch.nn import functional

from training.nuclei import samples
from training.nuclei.fields import SETS

MAPS = 4  # cover (a logit), depth (a logit), offset x, offset y
OFFSET_UNIT_PX = 4


def _layer(inputs, outputs, kernel=3, stride=1):
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Outliner(nn.Module):
    """A U-Net on cells of 2, 4 and 8 pixels, whose last layer writes each cell's four pixels."""

    def __init__(self, fine=32, middle=64, coarse=96):
        super().__init__()
        self.fine = nn.Sequential(_layer(3, fine, 4, 2), _layer(fine, fine))
        self.middle = nn.Sequential(_layer(fine, middle, stride=2), _layer(middle, middle))
        self.coarse = nn.Sequential(
            _layer(middle, coarse, stride=2),
            _layer(coarse, coarse),
            _layer(coarse, coarse),
            _layer(coarse, middle),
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

    def loss(self, sets, rng):
        """Both views of a crop must match the labels, and each other. One is also shifted and turned."""
        views, targets, sources = map(torch.from_numpy, samples.batch(sets, 6, rng))
        first, second = views.permute(1, 0, 4, 2, 3)
        down, across, turns = rng.integers(4, size=3).tolist()
        second = functional.pad(second, (across, -across, down, -down)).rot90(turns, (2, 3))
        with torch.autocast("cpu", torch.bfloat16):
            pictures = torch.cat([first, second]).contiguous(memory_format=torch.channels_last)
            first, second = self(pictures, sources.repeat(2)).chunk(2)
        second = turned_back(second, turns)[..., down:, across:]
        first, targets = (maps[..., : second.shape[2], : second.shape[3]] for maps in (first, targets))
        error = (_map_loss(first, targets) + _map_loss(second, targets)) / 2
        return error + _disagreement(first, second, targets)


class Gauge(nn.Module):
    """Judges a picture's scale. Each part gives an opinion and a weight, so bare glass need have no say."""

    def __init__(self):
        super().__init__()
        self.parts = nn.Sequential(
            _layer(3, 16, 4, 2),
            _layer(16, 32, stride=2),
            _layer(32, 32),
            _layer(32, 48, stride=2),
            _layer(48, 48),
            _layer(48, 64, stride=2),
            _layer(64, 64),
            nn.Conv2d(64, 2, 1),
        )

    def forward(self, pictures):
        """log2 of each picture's scale over the outliner's. Pictures are channels last."""
        parts = self.parts(pictures.permute(0, 3, 1, 2)).float().flatten(2)
        return (parts[:, 0] * parts[:, 1].softmax(1)).sum(1)

    def loss(self, sets, rng):
        pictures, octaves = map(torch.from_numpy, samples.scale_batch(sets, 16, rng))
        with torch.autocast("cpu", torch.bfloat16):
            return functional.smooth_l1_loss(self(pictures), octaves, beta=0.3)


NETWORKS = {"outliner": Outliner, "gauge": Gauge}


def turned_back(maps, turns):
    """Undoes `rot90(turns)`, for the offsets' directions too."""
    for _ in range(turns):
        cover, depth, x, y = maps.rot90(-1, (2, 3)).unbind(1)
        maps = torch.stack([cover, depth, -y, x], 1)
    return maps


def _map_loss(maps, targets):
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


def _disagreement(first, second, targets):
    cover = (first[:, 0].sigmoid() - second[:, 0].sigmoid()).square()
    offsets = (((first[:, 2:] - second[:, 2:]) * OFFSET_UNIT_PX).square().sum(1) + 0.05).sqrt()
    return 3 * cover.mean() + (offsets * targets[:, 6]).mean()
