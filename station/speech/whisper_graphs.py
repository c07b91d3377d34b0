"""Whisper's published weights as two ONNX graphs that suit short commands.

The usual export always encodes 30 s, and copies the sound's keys for every hypothesis. Here the encoder takes
any length, and the decoder takes a tree of tokens with a mask, so all hypotheses advance in one cheap step.
"""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

HEAD = 64  # the width of an attention head, in every size of Whisper
LARGEST_WEIGHT = 64  # with more, the sums overflow on processors that have only AVX2


def write_graphs(weights_path: Path, folder: Path) -> None:
    weights = {name.removeprefix("model."): array for name, array in load_file(weights_path).items()}
    onnx.save(_encoder(_Graph(weights)), folder / "encoder.onnx")
    onnx.save(_decoder(_Graph(weights)), folder / "decoder.onnx")


def _encoder(graph: "_Graph") -> onnx.ModelProto:
    """From a spectrogram (1, 80, 2 × frames) to what each layer of the decoder attends to."""
    x = graph.input("spectrogram", 3)
    for name, stride in (("encoder.conv1", 1), ("encoder.conv2", 2)):
        x = graph.op("Gelu", graph.op("Conv", x, *graph.parameters(name), pads=[1, 1], strides=[stride]))
    x = graph.op("Transpose", graph.op("Squeeze", x, np.array([0])))
    places = graph.weights["encoder.embed_positions.weight"]
    x = graph.op("Add", x, graph.op("Slice", places, np.array([0]), graph.op("Shape", x, end=1)))
    for layer in graph.layers("encoder"):
        normal = graph.norm(x, f"{layer}.self_attn_layer_norm")
        x = graph.attend(
            x, normal, f"{layer}.self_attn", *graph.keys_and_values(normal, f"{layer}.self_attn")
        )
        x = graph.feed_forward(x, layer)
    x = graph.norm(x, "encoder.layer_norm")
    for number, layer in enumerate(graph.layers("decoder")):
        keys, values = graph.keys_and_values(x, f"{layer}.encoder_attn")
        graph.output(f"sound_keys_{number}", keys, 3)
        graph.output(f"sound_values_{number}", values, 3)
    return graph.model()


def _decoder(graph: "_Graph") -> onnx.ModelProto:
    """Adds `tokens` at `places`. `mask` (new, past + new) is 0 where one may attend to another.

    Gives the log probabilities of what follows the tokens at the indices `asked`, and the longer past.
    """
    tokens, places, asked = (
        graph.input(name, 1, TensorProto.INT64) for name in ("tokens", "places", "asked")
    )
    mask, embeddings = graph.input("mask", 2), graph.weights["decoder.embed_tokens.weight"]
    x = graph.op("Cast", graph.op("Gather", embeddings.astype(np.float16), tokens), to=TensorProto.FLOAT)
    x = graph.op("Add", x, graph.op("Gather", graph.weights["decoder.embed_positions.weight"], places))
    for number, layer in enumerate(graph.layers("decoder")):
        normal = graph.norm(x, f"{layer}.self_attn_layer_norm")
        keys, values = graph.keys_and_values(normal, f"{layer}.self_attn")
        keys = graph.op("Concat", graph.input(f"past_keys_{number}", 3), keys, axis=2)
        values = graph.op("Concat", graph.input(f"past_values_{number}", 3), values, axis=1)
        graph.output(f"keys_{number}", keys, 3)
        graph.output(f"values_{number}", values, 3)
        x = graph.attend(x, normal, f"{layer}.self_attn", keys, values, mask)
        sound = (graph.input(f"sound_{part}_{number}", 3) for part in ("keys", "values"))
        x = graph.attend(
            x, graph.norm(x, f"{layer}.encoder_attn_layer_norm"), f"{layer}.encoder_attn", *sound
        )
        x = graph.feed_forward(x, layer)
    x = graph.norm(graph.op("Gather", x, asked), "decoder.layer_norm")
    graph.output("scores", graph.op("LogSoftmax", graph.product(x, embeddings)), 2)
    return graph.model()


class _Graph:
    """Each method adds nodes, and gives the name of their result. Rows are frames or tokens."""

    def __init__(self, weights: dict[str, np.ndarray]) -> None:
        self.weights = weights
        self._graph = helper.make_graph([], "whisper", [], [])

    def model(self) -> onnx.ModelProto:
        versions = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(self._graph, opset_imports=versions, ir_version=9)

    def input(self, name: str, rank: int, kind: int = TensorProto.FLOAT) -> str:
        self._graph.input.append(helper.make_tensor_value_info(name, kind, [None] * rank))
        return name

    def output(self, name: str, result: str, rank: int) -> None:
        self._graph.node.append(helper.make_node("Identity", [result], [name]))
        self._graph.output.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, [None] * rank))

    def op(self, kind: str, *inputs: str | np.ndarray, **attributes: object) -> str:
        result, names = f"{kind}_{len(self._graph.node)}", []
        for number, each in enumerate(inputs):
            names.append(each if isinstance(each, str) else f"{result}_{number}")
            if not isinstance(each, str):
                self._graph.initializer.append(numpy_helper.from_array(each, names[-1]))
        self._graph.node.append(helper.make_node(kind, names, [result], **attributes))  # type: ignore[arg-type]
        return result

    def layers(self, half: str) -> list[str]:
        count = sum(name.startswith(half) and name.endswith("fc1.bias") for name in self.weights)
        return [f"{half}.layers.{number}" for number in range(count)]

    def parameters(self, name: str) -> list[np.ndarray]:
        return [self.weights[key] for key in (f"{name}.weight", f"{name}.bias") if key in self.weights]

    def product(self, x: str, matrix: np.ndarray) -> str:
        """x @ matrix.T, in integers."""
        scales = np.abs(matrix).max(axis=1) / LARGEST_WEIGHT + np.float32(1e-12)
        rounded = np.ascontiguousarray(np.round(matrix.T / scales), np.int8)
        return self.op("DynamicQuantizeMatMul", x, rounded, scales, domain="com.microsoft")

    def linear(self, x: str, name: str) -> str:
        matrix, *bias = self.parameters(name)
        x = self.product(x, matrix)
        return self.op("Add", x, *bias) if bias else x

    def norm(self, x: str, name: str) -> str:
        return self.op("LayerNormalization", x, *self.parameters(name))

    def heads(self, x: str, name: str, order: list[int]) -> str:
        split = self.op("Reshape", self.linear(x, name), np.array([0, -1, HEAD]))
        return self.op("Transpose", split, perm=order)

    def keys_and_values(self, x: str, name: str) -> tuple[str, str]:
        """(heads, 64, rows) and (heads, rows, 64)."""
        return self.heads(x, f"{name}.k_proj", [1, 2, 0]), self.heads(x, f"{name}.v_proj", [1, 0, 2])

    def attend(self, x: str, normal: str, name: str, keys: str, values: str, mask: str = "") -> str:
        queries = self.op("Mul", self.heads(normal, f"{name}.q_proj", [1, 0, 2]), np.array(HEAD**-0.5, "f"))
        match = self.op("MatMul", queries, keys)
        found = self.op("MatMul", self.op("Softmax", self.op("Add", match, mask) if mask else match), values)
        joined = self.op("Reshape", self.op("Transpose", found, perm=[1, 0, 2]), np.array([0, -1]))
        return self.op("Add", x, self.linear(joined, f"{name}.out_proj"))

    def feed_forward(self, x: str, layer: str) -> str:
        hidden = self.op("Gelu", self.linear(self.norm(x, f"{layer}.final_layer_norm"), f"{layer}.fc1"))
        return self.op("Add", x, self.linear(hidden, f"{layer}.fc2"))
