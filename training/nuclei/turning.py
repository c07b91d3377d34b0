"""Layers that answer a picture turned by 90° with the same answer, turned (Cohen and Welling, 2016).

Channels come in fours: one filter at each quarter turn. The layers are plain convolutions with tied weights,
so the exported network is as fast as any other.
"""

import torch
from torch import nn
from torch.nn import functional


def _rolled(tensor, turns, axis):
    """Each four channels move on by `turns` places, as they do when the picture turns."""
    return tensor.unflatten(axis, (-1, 4)).roll(turns, axis + 1).flatten(axis, axis + 1)


class TurningLayer(nn.Module):
    """Convolution, batch normalisation and ReLU. Three inputs are colours, which do not turn."""

    def __init__(self, inputs, outputs, kernel=3, stride=1):
        super().__init__()
        self.filters = nn.Conv2d(inputs, outputs // 4, kernel, stride, (kernel - 1) // 2, bias=False)
        self.norm = nn.BatchNorm2d(outputs)

    def kernels(self):
        weight = self.filters.weight
        turned = [weight.rot90(turns, (2, 3)) for turns in range(4)]
        if weight.shape[1] != 3:
            turned = [_rolled(each, turns, 1) for turns, each in enumerate(turned)]
        return torch.stack(turned, 1).flatten(0, 1).contiguous(memory_format=torch.channels_last)

    def forward(self, planes):
        norm = self.norm
        planes = functional.conv2d(planes, self.kernels(), None, self.filters.stride, self.filters.padding)
        means, variances = (
            (norm.running_mean, norm.running_var)
            if self.training
            else (tied(norm.running_mean), tied(norm.running_var))
        )
        scaled = functional.batch_norm(
            planes, means, variances, tied(norm.weight), tied(norm.bias), self.training, 0.03
        )
        return scaled.relu_()


def tied(values):
    return values.view(-1, 4).mean(1).repeat_interleave(4)


def turning_head(corner):
    """The (maps, 2, 2, channels) weights for a cell's four pixels, from (maps, channels) for its top left.

    The last two maps are the x and y of an offset, which turns with the picture.
    """
    pixels = [corner]
    for _ in range(3):
        *plain, x, y = _rolled(pixels[-1], 1, 1)
        pixels.append(torch.stack([*plain, y, -x]))
    top_left, bottom_left, bottom_right, top_right = pixels
    return torch.stack([top_left, top_right, bottom_left, bottom_right], 1).unflatten(1, (2, 2))


def untied(module):
    """`module`, with an ordinary convolution in place of each turning layer."""
    if not isinstance(module, TurningLayer):
        for name, child in module.named_children():
            setattr(module, name, untied(child))
        return module
    norm, kernels = module.norm, module.kernels().detach()
    gain = tied(norm.weight) / (tied(norm.running_var) + norm.eps).sqrt()
    plain = nn.Conv2d(*kernels.shape[1::-1], kernels.shape[2], module.filters.stride, module.filters.padding)
    plain.weight.data = (kernels * gain.view(-1, 1, 1, 1)).contiguous()
    plain.bias.data = tied(norm.bias) - tied(norm.running_mean) * gain
    return nn.Sequential(plain, nn.ReLU())
