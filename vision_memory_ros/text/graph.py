"""E5-small-v2, a BERT, as an ONNX graph."""

import numpy as np
import onnx

from vision_memory_ros.models.writer import Writer, tensor

_BLOCKS, _HEADS = 12, 12
# With 8, the products can saturate on x86 without VNNI.
_BITS = 7


def build_graph(weights: dict[str, np.ndarray]) -> bytes:
    """In: one text's `ids` (1, n). Out: the `mean` of its tokens (1, 384)."""
    graph, zero = Writer(weights, _BITS, True, 1e-12), np.array([0], np.int64)
    words, types, positions = (
        weights[f"embeddings.{name}_embeddings.weight"] for name in ("word", "token_type", "position")
    )
    x = graph.op("Cast", graph.op("Gather", words.astype(np.float16), "ids"), to=onnx.TensorProto.FLOAT)
    x = graph.op("Add", x, graph.op("Slice", positions + types[0], zero, graph.op("Shape", "ids", start=1), zero))
    x, width = graph.norm(x, "embeddings.LayerNorm"), words.shape[1]
    for block in (f"encoder.layer.{index}" for index in range(_BLOCKS)):
        query, key, value = (graph.linear(x, f"{block}.attention.self.{part}") for part in ("query", "key", "value"))
        mixed = graph.linear(graph.attend(query, key, value, width, _HEADS), f"{block}.attention.output.dense")
        x = graph.norm(graph.op("Add", x, mixed), f"{block}.attention.output.LayerNorm")
        hidden = graph.linear(graph.gelu(graph.linear(x, f"{block}.intermediate.dense")), f"{block}.output.dense")
        x = graph.norm(graph.op("Add", x, hidden), f"{block}.output.LayerNorm")
    graph.op("ReduceMean", x, axes=[1], keepdims=0, output="mean")
    return graph.model([tensor("ids", 1, "n", kind=onnx.TensorProto.INT64)], [tensor("mean", 1, width)])
