"""python -m training.nuclei.export CHECKPOINT OUTPUT.onnx"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import torch
from onnxruntime import quantization
from torch import nn

from training.nuclei.fields import SETS, training_fields
from training.nuclei.model import MAPS, OFFSET_UNIT_PX, Network
from training.nuclei.samples import batch


class Shipped(nn.Module):
    """Channels last on both sides, as OpenCV and the 8-bit kernels have them; offsets in pixels."""

    def __init__(self, network):
        super().__init__()
        self.network = network
        order = torch.arange(4 * MAPS).view(MAPS, 4).T.flatten()  # by pixel of the cell, then by map
        units = torch.tensor([1.0, 1, OFFSET_UNIT_PX, OFFSET_UNIT_PX]).repeat(4)
        self.weight = network.head.weight.detach().flatten(1)[order].T * units
        self.bias = network.head.bias.detach()[order] * units

    def forward(self, picture):
        fine, middle = self.network.features(picture.permute(0, 3, 1, 2))
        return fine.permute(0, 2, 3, 1) @ self.weight + self.bias, middle.permute(0, 2, 3, 1)


class Calibration(quantization.CalibrationDataReader):
    def __init__(self):
        sets, rng = [training_fields(name) for name in SETS], np.random.default_rng(0)
        self.pictures = iter(batch(sets, 200, rng)[0])

    def get_next(self):
        picture = next(self.pictures, None)
        return None if picture is None else {"picture": picture[None]}


def export_float(checkpoint, path):
    network = Network()
    network.load_state_dict(torch.load(checkpoint))
    torch.onnx.export(
        Shipped(network).eval(),
        torch.zeros(1, 64, 64, 3),
        path,
        input_names=["picture"],
        output_names=["cells", "embedding"],
        dynamic_axes={
            name: {1: f"{name}_rows", 2: f"{name}_columns"} for name in ("picture", "cells", "embedding")
        },
        dynamo=False,
    )


def quantise(source, path):
    quantization.quantize_static(
        source,
        path,
        Calibration(),
        op_types_to_quantize=["Conv", "Relu", "Add", "Resize"],
        nodes_to_exclude=["/Add_2"],
        per_channel=True,
        reduce_range=True,  # 7-bit weights cannot overflow on processors without VNNI
        activation_type=quantization.QuantType.QUInt8,
        extra_options={"CalibMovingAverage": True},
    )


def main():
    parser = argparse.ArgumentParser(description="Write a checkpoint as the 8-bit network that ships.")
    parser.add_argument("checkpoint")
    parser.add_argument("output")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        export_float(arguments.checkpoint, Path(folder) / "float.onnx")
        quantise(Path(folder) / "float.onnx", arguments.output)


if __name__ == "__main__":
    main()
