"""The layers, training loop and export that the three networks share."""

import math

import numpy as np
import onnx
import torch
from torch import nn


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


@torch.no_grad()
def read_back(network, path, pictures):
    """Gives a network the weights of its float export, whose convolutions are in the order of running.

    The export folds each normalisation into its convolution. `pictures` give the statistics to unfold it.
    """
    graph = onnx.load(path).graph
    arrays = {one.name: torch.tensor(onnx.numpy_helper.to_array(one)) for one in graph.initializer}
    exported = ([arrays[name] for name in node.input[1:]] for node in graph.node if node.op_type == "Conv")
    biases = []

    def restore(layer, inputs):
        if isinstance(layer, nn.Conv2d):
            layer.weight[:], bias = next(exported)
            biases.append(bias if layer.bias is None else layer.bias.copy_(bias))
        else:
            layer.running_var[:], layer.running_mean[:] = torch.var_mean(inputs[0], (0, 2, 3))
            layer.weight[:] = (layer.running_var + layer.eps).sqrt()
            layer.bias[:] = layer.running_mean + biases[-1]

    layers = [layer for layer in network.modules() if isinstance(layer, nn.Conv2d | nn.BatchNorm2d)]
    hooks = [layer.register_forward_pre_hook(restore) for layer in layers]
    network.eval()(pictures)
    for hook in hooks:
        hook.remove()


def train(network, loss_of_batch, steps, rate):
    """AdamW on a cosine schedule, in 16 bits where the processor has them."""
    halved = torch.cpu.get_capabilities().get("avx512_bf16", False)
    network.to(memory_format=torch.channels_last).train()
    learning = [each for each in network.parameters() if each.requires_grad]
    optimiser, losses = torch.optim.AdamW(learning, weight_decay=0.05, betas=(0.9, 0.98), fused=True), []
    for step in range(1, steps + 1):
        progress = step / (steps + 1)
        optimiser.param_groups[0]["lr"] = rate * min(progress * 25, (1 + math.cos(math.pi * progress)) / 2)
        with torch.autocast("cpu", enabled=halved):
            loss = loss_of_batch()
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(learning, 2)
        optimiser.step()
        losses.append(loss.item())
        if step % 100 == 0:
            print(f"step {step} of {steps}: loss {np.mean(losses[-100:]):.4f}", flush=True)
    network.eval()


def export(network, path, outputs, free_axes, side=96):
    torch.onnx.export(
        network.to(memory_format=torch.contiguous_format).eval(),
        (torch.zeros(1, 3, side, side),),
        path,
        input_names=["absorbed"],
        output_names=outputs,
        dynamic_axes={"absorbed": free_axes},
        dynamo=False,
    )
