"""python -m training.nuclei.export outliner|gauge CHECKPOINT OUTPUT.onnx"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime import quantization
from torch import nn

from training.nuclei import samples
from training.nuclei.fields import SETS, training_fields
from training.nuclei.model import MAPS, NETWORKS, OFFSET_UNIT_PX
from training.nuclei.turning import untied

COVER_LIFT = 0.25  # a logit: making two views agree draws outlines too tight, by about this much


class ShippedOutliner(nn.Module):
    """Channels last, as OpenCV and the 8-bit kernels have them; offsets in pixels; no depth map."""

    def __init__(self, network):
        super().__init__()
        network.bias.data[0] += COVER_LIFT
        self.network = untied(network)
        for level in (network.middle, network.coarse):
            level[0] = _halving(level[1][0].in_channels)
        order = torch.arange(4 * MAPS).view(MAPS, 4)[[0, 2, 3]].T.flatten()  # by pixel of a cell, then by map
        units = torch.tensor([1.0, OFFSET_UNIT_PX, OFFSET_UNIT_PX]).repeat(4)
        weight, bias = (each.detach()[order] for each in network.head())
        self.weight, self.bias = weight.T * units, bias * units

    def forward(self, picture):
        fine, middle = self.network.features(picture.permute(0, 3, 1, 2))
        return fine.permute(0, 2, 3, 1) @ self.weight + self.bias, middle.permute(0, 2, 3, 1)


def _halving(channels):
    """The mean of 2×2 cells as a convolution, which onnxruntime runs far faster than its own pooling."""
    convolution = nn.Conv2d(channels, channels, 2, 2, groups=channels, bias=False)
    nn.init.constant_(convolution.weight, 0.25)
    return convolution


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, name):
        sets, rng = [training_fields(name) for name in SETS], np.random.default_rng(0)
        if name == "outliner":
            self.batches = (samples.batch(sets, 4, rng)[0][:, 0] for _ in range(50))
        else:
            self.batches = (samples.scale_batch(sets, 4, rng)[0] for _ in range(50))

    def get_next(self):
        pictures = next(self.batches, None)
        return None if pictures is None else {"picture": np.concatenate(pictures)[None]}


def export_float(name, checkpoint, path):
    network, outputs = NETWORKS[name](), ["octaves"]
    network.load_state_dict(torch.load(checkpoint))
    if name == "outliner":
        network, outputs = ShippedOutliner(network), ["cells", "activations"]
    torch.onnx.export(
        network.eval(),
        torch.zeros(1, 64, 64, 3),
        path,
        input_names=["picture"],
        output_names=outputs,
        dynamic_axes={"picture": {1: "height", 2: "width"}},
        dynamo=False,
    )


def quantise(name, source, path):
    """Everything up to the last activation runs in 8 bits; the maps themselves stay in floating point."""
    nodes = onnx.load(source).graph.node
    last = max(index for index, node in enumerate(nodes) if node.op_type == "Relu")
    quantization.quantize_static(
        source,
        path,
        Calibration(name),
        op_types_to_quantize=["Conv", "Relu", "Add", "Resize"],
        nodes_to_exclude=[node.name for node in nodes[last + 1 :]],
        per_channel=True,
        reduce_range=True,  # 7-bit weights cannot overflow on processors without VNNI
        activation_type=quantization.QuantType.QUInt8,
        extra_options={"CalibMovingAverage": True},
    )


def main():
    parser = argparse.ArgumentParser(description="Write a checkpoint as the 8-bit network that ships.")
    parser.add_argument("network", choices=NETWORKS)
    parser.add_argument("checkpoint")
    parser.add_argument("output")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        export_float(arguments.network, arguments.checkpoint, Path(folder) / "float.onnx")
        quantise(arguments.network, Path(folder) / "float.onnx", arguments.output)


if __name__ == "__main__":
    main()
