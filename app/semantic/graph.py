"""Writes an ONNX graph from a model's weights, with its matrix products in 8-bit integers.

A few channels of these models run a hundred times higher than the rest, which ordinary quantization then rounds to
nothing. So weights and activations are both turned by one rotation, which spreads the peaks and leaves their product as
it was, and each token gets a scale of its own.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

Array = NDArray[Any]
Weights = Callable[[str], Array]

_OPSET = 20
_IR_VERSION = 9
_CONTRIBUTED = "com.microsoft"
_ROTATED_TOGETHER = 64
# With more, a pair of products can overflow on an x86 processor that lacks VNNI.
_LARGEST_WEIGHT = 64
_TINY = np.array(1e-12, np.float32)


class Graph:
    """An ONNX graph as it is written. Values are known by name. An array given as an operand becomes a constant."""

    def __init__(self, weights: Weights, epsilon: float) -> None:
        self.weights = weights
        self.epsilon = epsilon
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self._inputs: list[ValueInfoProto] = []
        self._levelled: dict[str, tuple[str, str]] = {}

    def input(self, name: str, kind: int, rank: int) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, kind, [None] * rank))
        return name

    def op(self, kind: str, *operands: str | Array | list[int], **attributes: Any) -> str:
        names = [operand if isinstance(operand, str) else self._constant(operand) for operand in operands]
        result = f"value{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [result], **attributes))
        return result

    def _constant(self, value: Array | list[int]) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def norm(self, value: str, name: str) -> str:
        return self.op("LayerNormalization", value, *self._parameters(name), epsilon=self.epsilon)

    def exact_linear(self, value: str, name: str) -> str:
        return self.op("Gemm", value, *self._parameters(name), transB=1)

    def linear(self, value: str, name: str) -> str:
        weight, bias = self._parameters(name)
        width = weight.shape[1]
        rotation = _rotation(math.gcd(width, _ROTATED_TOGETHER))
        weight = (weight.reshape(-1, len(rotation)) @ rotation).reshape(weight.shape)
        steps = np.maximum(abs(weight).max(axis=1), _TINY) / _LARGEST_WEIGHT
        integers = np.rint(weight.T / steps).astype(np.int8)
        if value not in self._levelled:
            self._levelled[value] = self._level(value, rotation, width)
        levelled, peaks = self._levelled[value]
        product = self.op("DynamicQuantizeMatMul", levelled, integers, steps, domain=_CONTRIBUTED)
        return self.op("Add", self.op("Mul", product, peaks), bias)

    def _level(self, value: str, rotation: Array, width: int) -> tuple[str, str]:
        """The rows rotated and scaled to a peak of one, and the peak that each had."""
        blocks = self.op("MatMul", self.op("Reshape", value, [-1, len(rotation)]), rotation)
        rotated = self.op("Reshape", blocks, [-1, width])
        peaks = self.op("Max", self.op("ReduceMax", self.op("Abs", rotated), [-1]), _TINY)
        return self.op("Div", rotated, peaks), peaks

    def _parameters(self, name: str) -> tuple[Array, Array]:
        return self.weights(f"{name}.weight"), self.weights(f"{name}.bias")

    def serialize(self, result: str) -> bytes:
        outputs = [helper.make_tensor_value_info(result, TensorProto.FLOAT, None)]
        graph = helper.make_graph(self._nodes, "judge", self._inputs, outputs, self._constants)
        opsets = [helper.make_opsetid("", _OPSET), helper.make_opsetid(_CONTRIBUTED, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION).SerializeToString()


def _rotation(size: int) -> Array:
    """The orthonormal Hadamard matrix, for a size that is a power of two."""
    matrix = np.ones((1, 1))
    while len(matrix) < size:
        matrix = np.block([[matrix, matrix], [matrix, -matrix]])
    return (matrix / math.sqrt(size)).astype(np.float32)
