"""The two networks, each with its loss."""

import torch
from torch import nn
from torch.nn import functional

from training.nuclei import samples
from training.nuclei.fields import SETS
from training.nuclei.turning import TurningLayer, turning_head

MAPS = 4  # cover (a logit), depth (a logit), offset x, offset y
OFFSET_UNIT_PX = 4
COVER_LIFT = 0.25  # a logit added on export: making two views agree draws outlines this much too tight


def layer(inputs, outputs, kernel=3, stride=1, padding=1):
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Outliner(nn.Module):
    """A U-Net on cells of 2, 4 and 8 pixels, whose last layer writes each cell's four pixels."""

    def __init__(self, fine=32, middle=64, coarse=96):
        super().__init__()
        self.fine = nn.Sequential(TurningLayer(3, fine, 4, 2), TurningLayer(fine, fine))
        self.middle = nn.Sequential(nn.AvgPool2d(2), TurningLayer(fine, middle), TurningLayer(middle, middle))
        self.coarse = nn.Sequential(
            nn.AvgPool2d(2),
            TurningLayer(middle, coarse),
            TurningLayer(coarse, coarse),
            TurningLayer(coarse, coarse),
            TurningLayer(coarse, middle),
        )
        self.middle_up = TurningLayer(middle, middle)
        self.narrow = TurningLayer(middle, fine, 1)
        self.fine_up = nn.Sequential(TurningLayer(fine, fine), TurningLayer(fine, fine))
        self.corner = nn.Parameter(0.1 * torch.randn(MAPS, fine))
        self.bias = nn.Parameter(torch.zeros(2))  # of cover and depth
        # Each set's annotators draw wider or tighter. That is learnt here and left out of the export,
        # so the rest of the network gains nothing by telling the sets apart by their look.
        self.habits = nn.Parameter(torch.zeros(len(SETS), MAPS, fine))

    def features(self, pictures):
        fine = self.fine(pictures)
        middle = self.middle(fine)
        middle = self.middle_up(middle + functional.interpolate(self.coarse(middle), scale_factor=2))
        return self.fine_up(fine + functional.interpolate(self.narrow(middle), scale_factor=2)), middle

    def head(self, habit=0):
        """The last layer's weights and biases: a row for each map, and within it for each pixel."""
        biases = functional.pad(self.bias, (0, MAPS - 2)).repeat_interleave(4)
        return turning_head(self.corner + habit).flatten(0, 2), biases

    def forward(self, pictures, sources):
        fine = self.features(pictures)[0].permute(0, 2, 3, 1)
        weights, biases = zip(*map(self.head, self.habits - self.habits.mean(0)), strict=True)
        cells = (fine.flatten(1, 2) @ torch.stack(weights)[sources].mT) + biases[0]
        return functional.pixel_shuffle(cells.mT.unflatten(2, fine.shape[1:3]).contiguous(), 2)

    def loss(self, sets, rng):
        """Both views of a crop must match their labels, and each other."""
        views, targets, moves, sources = map(torch.from_numpy, samples.batch(sets, 6, rng))
        maps = self(views.flatten(0, 1).permute(0, 3, 1, 2), sources.repeat_interleave(2))
        second, shared = moved_back(maps[1::2], moves)
        disagreement = _disagreement(maps[::2], second, shared, targets[:, 0])
        return _map_loss(maps, targets.flatten(0, 1)) + disagreement


class Gauge(nn.Module):
    """Judges a picture's scale. Each part gives an opinion and a weight, so bare glass need have no say."""

    def __init__(self):
        super().__init__()
        self.parts = nn.Sequential(
            layer(3, 16, 4, 2),
            layer(16, 32, stride=2),
            layer(32, 32),
            layer(32, 48, stride=2),
            layer(48, 48),
            layer(48, 64, stride=2),
            layer(64, 64),
            nn.Conv2d(64, 2, 1),
        )

    def forward(self, pictures):
        """log2 of each picture's scale over the outliner's. Pictures are channels last."""
        parts = self.parts(pictures.permute(0, 3, 1, 2)).flatten(2)
        return (parts[:, 0] * parts[:, 1].softmax(1)).sum(1)

    def loss(self, sets, rng):
        pictures, octaves = map(torch.from_numpy, samples.scale_batch(sets, 16, rng))
        return functional.smooth_l1_loss(self(pictures), octaves, beta=0.3)


def moved_back(maps, moves):
    """Maps of a second view as the first would have them, and which of its pixels the second showed.

    `moves` are (n, 2, 3) affine maps from the first view's pixels to the second's.
    """
    side = maps.shape[-1]
    y, x = torch.meshgrid(torch.arange(side), torch.arange(side), indexing="ij")
    places = torch.stack([x, y, torch.ones_like(x)], -1).float().view(-1, 3) @ moves.mT
    grid = (places * 2 / (side - 1) - 1).view(-1, side, side, 2)
    maps = functional.grid_sample(maps, grid, align_corners=True)
    offsets = (moves[:, :, :2].inverse() @ maps[:, 2:].flatten(2)).view(-1, 2, side, side)
    return torch.cat([maps[:, :2], offsets], 1), grid.abs().amax(-1) < 1 - 8 / side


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


def _disagreement(first, second, shared, targets):
    """Pixel by pixel, and in total area, where a slight swelling with blur or compression adds up."""
    cover = (first[:, 0].sigmoid() - second[:, 0].sigmoid()) * shared
    area = cover.sum((1, 2)).abs() / ((targets[:, 0] * shared).sum((1, 2)) + 300)
    offsets = (((first[:, 2:] - second[:, 2:]) * OFFSET_UNIT_PX).square().sum(1) + 0.05).sqrt()
    return (3 * cover.square() + offsets * targets[:, 6] * shared).mean() + area.mean()
