"""Writes ONNX graphs, since neither the encoder nor the heads are published as one."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from afterlog.projections.embedding.onnx import open_session

Floats = NDArray[np.float32]

_PEAK = 63
"""Weights have 7 bits. With 8, the sums of two products saturate on AVX2."""


def quantised(weight: Floats) -> tuple[NDArray[np.int8], Floats]:
    """With a scale for each row."""
    scales = np.maximum(np.abs(weight).max(axis=1), 1e-9) / _PEAK
    return np.rint(weight / scales[:, None]).astype(np.int8), scales


class Graph:
    """Each step gives the name of its result, which later steps take as an operand."""

    def __init__(self) -> None:
        import onnx  # It loads slowly.

        self._onnx = onnx
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def step(self, kind: str, *operands: str | NDArray[Any], **attributes: Any) -> str:
        return self.steps(kind, 1, *operands, **attributes)[0]

    def steps(
        self, kind: str, results: int, *operands: str | NDArray[Any], **attributes: Any
    ) -> list[str]:
        inputs = [each if isinstance(each, str) else self._constant(each) for each in operands]
        outputs = [f"n{len(self._nodes)}.{n}" for n in range(results)]
        self._nodes.append(self._onnx.helper.make_node(kind, inputs, outputs, **attributes))
        return outputs

    def linear(self, rows: str, weight: Floats, bias: Floats) -> str:
        return self.step("Add", self.step("MatMul", rows, np.ascontiguousarray(weight.T)), bias)

    def quantised_linear(self, rows: str, weight: Floats, bias: Floats) -> str:
        whole, scales = quantised(weight)
        whole = np.ascontiguousarray(whole.T)
        return self.step(
            "DynamicQuantizeMatMul", rows, whole, scales, "", bias, domain="com.microsoft"
        )

    def reshape(self, rows: str, *shape: int) -> str:
        return self.step("Reshape", rows, np.array(shape, np.int64))

    def session(self, inputs: Mapping[str, int], outputs: list[str]) -> Any:
        """Each input is a matrix with a row for each token, and this many columns."""
        helper, floats = self._onnx.helper, self._onnx.TensorProto.FLOAT
        graph = helper.make_graph(
            self._nodes,
            "afterlog",
            [helper.make_tensor_value_info(k, floats, ["tokens", n]) for k, n in inputs.items()],
            [helper.make_tensor_value_info(name, floats, None) for name in outputs],
            self._constants,
        )
        operators = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=operators, ir_version=8)
        return open_session(model.SerializeToString())

    def _constant(self, array: NDArray[Any]) -> str:
        name = f"c{len(self._constants)}"
        self._constants.append(self._onnx.numpy_helper.from_array(array, name))
        return name
