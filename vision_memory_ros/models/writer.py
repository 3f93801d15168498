"""Writes a transformer as an ONNX graph straight from its weights, so that PyTorch is never needed."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

MICROSOFT = "com.microsoft"


def tensor(name: str, *shape: int | str, kind: int = onnx.TensorProto.FLOAT) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, kind, shape)


class Writer:
    """Collects nodes and constants. Each operation returns the name of the tensor it made.

    Matrices are float32, or quantised to `weight_bits`. `fused` operators are onnxruntime's own: faster on a CPU, but
    unknown to TensorRT.
    """

    def __init__(self, weights: dict[str, np.ndarray], weight_bits: int | None, fused: bool, epsilon: float) -> None:
        self.weights, self.weight_bits, self.fused, self.epsilon = weights, weight_bits, fused, epsilon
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
        return self.op("LayerNormalization", x, scale, bias, epsilon=self.epsilon, output=output)

    def attend(self, query: str, key: str, value: str, width: int, heads: int) -> str:
        if self.fused:
            return self.op("MultiHeadAttention", query, key, value, num_heads=heads, domain=MICROSOFT)
        query = self.op("Mul", query, np.array((width // heads) ** -0.5, np.float32))
        query, key, value = (
            self.op("Transpose", self.op("Reshape", x, np.array([1, -1, heads, width // heads], np.int64)), perm=order)
            for x, order in ((query, (0, 2, 1, 3)), (key, (0, 2, 3, 1)), (value, (0, 2, 1, 3)))
        )
        mixed = self.op("MatMul", self.op("Softmax", self.op("MatMul", query, key), axis=-1), value)
        return self.op("Reshape", self.op("Transpose", mixed, perm=(0, 2, 1, 3)), np.array([1, -1, width], np.int64))

    def gelu(self, x: str) -> str:
        if self.fused:
            return self.op("Gelu", x, domain=MICROSOFT)
        root_two, one, half = (np.array(number, np.float32) for number in (2**0.5, 1, 0.5))
        return self.op("Mul", self.op("Mul", x, self.op("Add", self.op("Erf", self.op("Div", x, root_two)), one)), half)

    def model(self, inputs: list[onnx.ValueInfoProto], outputs: list[onnx.ValueInfoProto]) -> bytes:
        model = helper.make_model(
            helper.make_graph(self.nodes, "transformer", inputs, outputs, self.constants),
            opset_imports=[helper.make_opsetid("", 17), *[helper.make_opsetid(MICROSOFT, 1)] * self.fused],
            ir_version=8,
            doc_string="fused" if self.fused else "standard",
        )
        return bytes(model.SerializeToString())

    def _constant(self, value: np.ndarray) -> str:
        self.constants.append(numpy_helper.from_array(value, f"constant{len(self.constants)}"))
        return self.constants[-1].name
