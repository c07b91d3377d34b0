"""Reads a shipped 8-bit outliner back, so that training can carry on from it without a checkpoint."""

import onnx
import torch
from onnx import numpy_helper
from torch.nn import functional

from training.nuclei import samples
from training.nuclei.model import COVER_LIFT, OFFSET_UNIT_PX
from training.nuclei.turning import TurningLayer, tied

FILTER_RMS = 0.08  # about where weight decay holds the filters; normalisation makes their size free


def restore(network, path, sets, rng):
    graph = onnx.load(path).graph
    stored = {each.name: numpy_helper.to_array(each) for each in graph.initializer}
    stored |= {
        node.output[0]: numpy_helper.to_array(node.attribute[0].t)
        for node in graph.node
        if node.op_type == "Constant"
    }
    stored = {name: torch.tensor(values).float() for name, values in stored.items()}
    hooks = []
    for name, layer in network.named_modules():
        if isinstance(layer, TurningLayer):
            weight, bias = (f"network.{name}.0.{part}" for part in ("weight", "bias"))
            kernels = stored[f"{weight}_quantized"] * stored[f"{weight}_scale"].view(-1, 1, 1, 1)
            biases = stored[f"{bias}_quantized"] * stored[f"{bias}_quantized_scale"]
            hooks.append(layer.register_forward_pre_hook(_unfolding(kernels[::4], tied(biases))))
    views = torch.from_numpy(samples.batch(sets, 48, rng)[0][:, 0])
    with torch.no_grad():
        network.eval().features(views.permute(0, 3, 1, 2))
    for hook in hooks:
        hook.remove()
    product, addition = [node for node in graph.node if node.op_type in ("MatMul", "Add")][-2:]
    units = torch.tensor([[1.0], [OFFSET_UNIT_PX], [OFFSET_UNIT_PX]])
    network.corner.data[[0, 2, 3]] = stored[product.input[1]].T[:3] / units
    network.corner.data[1] = network.corner.data[0] / 4  # the depth map is not shipped, and is learnt again
    network.bias.data[0] = stored[addition.input[1]][0] - COVER_LIFT
    network.bias.data[1] = network.bias.data[0] / 4 - 1
    network.train()


def _unfolding(filters, biases):
    """A hook that splits a layer into filters and a normalisation that fits the planes it is about to get."""

    def unfold(layer, inputs):
        gain = filters.square().mean((1, 2, 3), keepdim=True).sqrt().clamp(min=1e-8) / FILTER_RMS
        layer.filters.weight.data.copy_(filters / gain)
        gain, norm = gain.flatten().repeat_interleave(4), layer.norm
        planes = functional.conv2d(
            inputs[0], layer.kernels(), None, layer.filters.stride, layer.filters.padding
        )
        norm.running_mean, norm.running_var = tied(planes.mean((0, 2, 3))), tied(planes.var((0, 2, 3)))
        norm.weight.data = gain * (norm.running_var + norm.eps).sqrt()
        norm.bias.data = biases + gain * norm.running_mean

    return unfold
