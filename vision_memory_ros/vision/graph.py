"""DINOv2-small as an ONNX graph."""

import numpy as np

from vision_memory_ros.models.writer import Writer, tensor
from vision_memory_ros.vision.backbone import HEADS, PATCH, WIDTH

BLOCKS = 12
DETAIL_BLOCK = 9
IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32) * 255
IMAGENET_STD = np.array([0.229, 0.224, 0.225], np.float32) * 255


def build_graph(weights: dict[str, np.ndarray], weight_bits: int | None, *, fused: bool) -> bytes:
    """The arguments are those of `Writer`.

    In: `patches` (1, n, 588), raw BGR values in row, column, channel order, and their `positions` (n, 384).
    Out: `tokens` (1, 1 + n, 384), the class token first, the `details` that a middle block is given, and the
    last block's `queries` and `keys`.
    """
    graph = Writer(weights, weight_bits, fused, 1e-6)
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
        mixed = graph.attend(query, key, value, WIDTH, HEADS)
        mixed = graph.linear(mixed, f"{block}.attention.output.dense", weights[f"{block}.layer_scale1.lambda1"])
        x = graph.op("Add", x, mixed)
        hidden = graph.gelu(graph.linear(graph.norm(x, f"{block}.norm2"), f"{block}.mlp.fc1"))
        x = graph.op("Add", x, graph.linear(hidden, f"{block}.mlp.fc2", weights[f"{block}.layer_scale2.lambda1"]))
    graph.norm(x, "layernorm", output="tokens")
    graph.op("Identity", query, output="queries")
    graph.op("Identity", key, output="keys")
    inputs = [tensor("patches", 1, "n", PATCH * PATCH * 3), tensor("positions", "n", WIDTH)]
    outputs = [tensor(name, 1, "m", WIDTH) for name in ("tokens", "details", "queries", "keys")]
    return graph.model(inputs, outputs)
