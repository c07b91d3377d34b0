"""The training loop and export that the three networks share."""

import math
import time
from pathlib import Path

import numpy as np
import torch
from torch import nn

SHIPPED = Path(__file__).parents[2] / "station" / "workflows" / "smear"


def convolution(inputs, outputs, stride=1, kernel=3):
    layer = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - stride + 1) // 2, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Residual(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.layer = convolution(width, width)

    def forward(self, features):
        return features + self.layer(features)


def doubled(features):
    return nn.functional.interpolate(features, scale_factor=2.0)


def stacked(samples):
    """Samples of (picture, target, ...) as one tensor a column."""
    pictures, *targets = (torch.from_numpy(np.array(column)) for column in zip(*samples, strict=True))
    return pictures.contiguous(memory_format=torch.channels_last), *targets


def train(network, loss_of_batch, minutes, checkpoint, rate):
    """AdamW on a cosine schedule that follows CPU time. Carries on from `checkpoint` if there is one."""
    if checkpoint.exists():
        network.load_state_dict(torch.load(checkpoint, weights_only=True))
    network.to(memory_format=torch.channels_last).train()
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, betas=(0.9, 0.98), fused=True)
    start, losses = time.process_time(), []
    while (progress := (time.process_time() - start) / (60 * minutes)) < 1:
        optimiser.param_groups[0]["lr"] = rate * min(progress * 30, (1 + math.cos(math.pi * progress)) / 2)
        with torch.autocast("cpu", torch.bfloat16):
            loss = loss_of_batch()
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 2)
        optimiser.step()
        losses.append(loss.item())
        if len(losses) % 250 == 0:
            print(f"{progress:.0%}: step {len(losses)}, loss {np.mean(losses[-250:]):.4f}", flush=True)
    torch.save(network.eval().state_dict(), checkpoint)


def export(network, name, outputs, free_axes):
    torch.onnx.export(
        network.to(memory_format=torch.contiguous_format).eval(),
        (torch.zeros(1, 3, 96, 96),),
        SHIPPED / f"{name}.onnx",
        input_names=["absorbed"],
        output_names=outputs,
        dynamic_axes={"absorbed": free_axes},
        dynamo=False,
    )
