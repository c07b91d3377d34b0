"""Writing trained networks as the files that ship."""

import tempfile
from pathlib import Path

import onnx
import torch
from onnxruntime import quantization
from torch import nn

from training.nuclei.model import COVER_LIFT, MAPS, OFFSET_UNIT_PX
from training.nuclei.turning import untied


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


class _Calibration(quantization.CalibrationDataReader):
    def __init__(self, name, batches):
        self.inputs = ({name: batch} for batch in batches)

    def get_next(self):
        return next(self.inputs, None)


def export_float(network, path, inputs, outputs, free_axes=(0,)):
    """`inputs` are examples by name, whose `free_axes` may have any length."""
    torch.onnx.export(
        network.eval(),
        tuple(map(torch.from_numpy, inputs.values())),
        path,
        input_names=list(inputs),
        output_names=outputs,
        dynamic_axes={name: {axis: f"length_{axis}" for axis in free_axes} for name in inputs},
        dynamo=False,
    )


def export_8_bit(network, path, name, batches, outputs, free_axes=(0,)):
    """Everything up to the last activation runs in 8 bits, in the ranges that `batches` reach."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / "float.onnx"
        export_float(network, source, {name: batches[0]}, outputs, free_axes)
        nodes = onnx.load(source).graph.node
        first = min(index for index, node in enumerate(nodes) if node.op_type == "Conv")
        last = max(index for index, node in enumerate(nodes) if node.op_type == "Relu")
        quantization.quantize_static(
            source,
            path,
            _Calibration(name, batches),
            op_types_to_quantize=["Conv", "Relu", "Add", "Resize"],
            nodes_to_exclude=[node.name for node in (*nodes[:first], *nodes[last + 1 :])],
            per_channel=True,
            reduce_range=True,  # 7-bit weights cannot overflow on processors without VNNI
            activation_type=quantization.QuantType.QUInt8,
            extra_options={"CalibMovingAverage": True},
        )
