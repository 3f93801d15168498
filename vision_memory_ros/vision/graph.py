"""Writes DINOv2-small as an ONNX graph straight from its weights, so that PyTorch is never needed."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

from vision_memory_ros.vision.backbone import HEADS, PATCH, WIDTH

BLOCKS = 12
DETAIL_BLOCK = 9
IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32) * 255
IMAGENET_STD = np.array([0.229, 0.224, 0.225], np.float32) * 255
MICROSOFT = "com.microsoft"


class _Writer:
    """Collects nodes and constants. Each method returns the name of the tensor it made."""

    def __init__(self, weights: dict[str, np.ndarray], weight_bits: int | None, fused: bool) -> None:
        self.weights, self.weight_bits, self.fused = weights, weight_bits, fused
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def op(self, kind: str, *inputs: str | np.ndarray, output: str = "", **attributes: object) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = output or f"tensor{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [output], **attributes))  # type: ignore[arg-type]
        return output

    def linear(self, x: str, layer: str, gain: np.ndarray | float = 1.0) -> str:
        matrix, bias = self.weights[f"{layer}.weight"].T * gain, self.weights[f"{layer}.bias"] * gain
        if self.weight_bits is None:
            return self.op("Add", self.op("MatMul", x, matrix), bias)
        step = np.abs(matrix).max(axis=0) / (2 ** (self.weight_bits - 1) - 1) + np.float32(1e-12)
        whole = np.round(matrix / step).astype(np.int8)
        return self.op("DynamicQuantizeMatMul", x, whole, step, "", bias, domain=MICROSOFT)

    def norm(self, x: str, layer: str, output: str = "") -> str:
        scale, bias = self.weights[f"{layer}.weight"], self.weights[f"{layer}.bias"]
        return self.op("LayerNormalization", x, scale, bias, epsilon=1e-6, output=output)

    def attend(self, query: str, key: str, value: str) -> str:
        if self.fused:
            return self.op("MultiHeadAttention", query, key, value, num_heads=HEADS, domain=MICROSOFT)
        query = self.op("Mul", query, np.array((WIDTH // HEADS) ** -0.5, np.float32))
        query, key, value = (
            self.op("Transpose", self.op("Reshape", x, np.array([1, -1, HEADS, WIDTH // HEADS], np.int64)), perm=order)
            for x, order in ((query, (0, 2, 1, 3)), (key, (0, 2, 3, 1)), (value, (0, 2, 1, 3)))
        )
        mixed = self.op("MatMul", self.op("Softmax", self.op("MatMul", query, key), axis=-1), value)
        return self.op("Reshape", self.op("Transpose", mixed, perm=(0, 2, 1, 3)), np.array([1, -1, WIDTH], np.int64))

    def gelu(self, x: str) -> str:
        if self.fused:
            return self.op("Gelu", x, domain=MICROSOFT)
        root_two, one, half = (np.array(number, np.float32) for number in (2**0.5, 1, 0.5))
        return self.op("Mul", self.op("Mul", x, self.op("Add", self.op("Erf", self.op("Div", x, root_two)), one)), half)

    def _constant(self, value: np.ndarray) -> str:
        self.constants.append(numpy_helper.from_array(value, f"constant{len(self.constants)}"))
        return self.constants[-1].name


def build_graph(weights: dict[str, np.ndarray], weight_bits: int | None, *, fused: bool) -> bytes:
    """Returns the model, in float32 or with matrices quantised to `weight_bits`.

    `fused` operators are onnxruntime's own: faster on a CPU, but unknown to TensorRT.

    In: `patches` (1, n, 588), raw BGR values in row, column, channel order, and their `positions` (n, 384).
    Out: `tokens` (1, 1 + n, 384), the class token first, the `details` that a middle block is given, and the
    last block's `queries` and `keys`.
    """
    graph = _Writer(weights, weight_bits, fused)
    kernel = weights["embeddings.patch_embeddings.projection.weight"].transpose(2, 3, 1, 0) / IMAGENET_STD[:, None]
    bias = weights["embeddings.patch_embeddings.projection.bias"] - np.einsum("yxcd,c->d", kernel, IMAGENET_MEAN)
    x = graph.op("MatMul", "patches", kernel[:, :, ::-1].reshape(-1, WIDTH))
    x = graph.op("Add", graph.op("Add", x, bias), "positions")
    class_token = weights["embeddings.cls_token"] + weights["embeddings.position_embeddings"][:, :1]
    x = graph.op("Concat", class_token, x, axis=1)
    for block in (f"encoder.layer.{index}" for index in range(BLOCKS)):
        normal = graph.norm(x, f"{block}.norm1", "details" if block.endswith(f".{DETAIL_BLOCK}") else "")
        query, key, value = (
            graph.linear(normal, f"{block}.attention.attention.{part}") for part in ("query", "key", "value")
        )
        mixed = graph.attend(query, key, value)
        mixed = graph.linear(mixed, f"{block}.attention.output.dense", weights[f"{block}.layer_scale1.lambda1"])
        x = graph.op("Add", x, mixed)
        hidden = graph.gelu(graph.linear(graph.norm(x, f"{block}.norm2"), f"{block}.mlp.fc1"))
        x = graph.op("Add", x, graph.linear(hidden, f"{block}.mlp.fc2", weights[f"{block}.layer_scale2.lambda1"]))
    graph.norm(x, "layernorm", output="tokens")
    graph.op("Identity", query, output="queries")
    graph.op("Identity", key, output="keys")

    def tensor(name: str, *shape: int | str) -> onnx.ValueInfoProto:
        return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)

    inputs = [tensor("patches", 1, "n", PATCH * PATCH * 3), tensor("positions", "n", WIDTH)]
    outputs = [tensor(name, 1, "m", WIDTH) for name in ("tokens", "details", "queries", "keys")]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "dinov2-small", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", 17), *[helper.make_opsetid(MICROSOFT, 1)] * fused],
        ir_version=8,
        doc_string="fused" if fused else "standard",
    )
    return bytes(model.SerializeToString())
