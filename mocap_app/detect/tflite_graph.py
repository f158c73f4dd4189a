"""A TensorFlow Lite network as a torch module. It knows the operators that BlazePose uses, and no others."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tflite
import torch
from torch import Tensor, nn
from torch.nn import functional

_DTYPES = {tflite.TensorType.FLOAT32: "<f4", tflite.TensorType.FLOAT16: "<f2", tflite.TensorType.INT32: "<i4"}
_INDEX_VECTORS = {1: tflite.Int32Vector, 2: tflite.Uint16Vector, 3: tflite.Uint8Vector}
_ACTIVATIONS = {
    tflite.ActivationFunctionType.NONE: nn.Identity,
    tflite.ActivationFunctionType.RELU: nn.ReLU,
    tflite.ActivationFunctionType.RELU6: nn.ReLU6,
}


class TfliteGraph(nn.Module):
    """The part of a network that leads from one tensor to others, each named by its number in the file.

    Maps are (B, C, H, W) here, where the file has them as (1, H, W, C).
    """

    def __init__(self, path: Path, source: int, outputs: Sequence[int]) -> None:
        super().__init__()
        self.source, self.outputs = source, outputs
        self.layers = nn.ModuleList()
        self.wiring: list[tuple[list[int], int]] = []
        file = _File(path)
        needed = set(outputs)
        for operator in reversed(file.operators):
            target = int(operator.Outputs(0))
            if target in needed and target != source:
                inputs = [int(i) for i in operator.InputsAsNumpy() if file.constant(i) is None]
                needed.update(inputs)
                self.layers.insert(0, _layer(file, operator))
                self.wiring.insert(0, (inputs, target))

    def forward(self, x: Tensor) -> tuple[Tensor, ...]:
        values = {self.source: x}
        for layer, (inputs, target) in zip(self.layers, self.wiring, strict=True):
            values[target] = layer(*(values[i] for i in inputs))
        return tuple(values[i] for i in self.outputs)


class _File:
    def __init__(self, path: Path) -> None:
        self.model = tflite.Model.GetRootAsModel(path.read_bytes())
        self.graph = self.model.Subgraphs(0)
        self.operators = [self.graph.Operators(i) for i in range(self.graph.OperatorsLength())]
        self._packed = {
            op.Outputs(0): op.Inputs(0) for op in self.operators if self.kind(op) in ("DEQUANTIZE", "DENSIFY")
        }

    def kind(self, operator: Any) -> str:
        return tflite.opcode2name(self.model.OperatorCodes(operator.OpcodeIndex()).BuiltinCode())

    def shape(self, tensor: int) -> list[int]:
        return self.graph.Tensors(tensor).ShapeAsNumpy().tolist()

    def constant(self, index: int) -> np.ndarray | None:
        if index in self._packed:
            return self.constant(self._packed[index])
        tensor = self.graph.Tensors(index)
        buffer = self.model.Buffers(tensor.Buffer())
        if not buffer.DataLength():
            return None
        values, shape = buffer.DataAsNumpy().view(_DTYPES[tensor.Type()]), self.shape(index)
        if tensor.Sparsity():  # Compressed rows along the last axis.
            rows = tensor.Sparsity().DimMetadata(len(shape) - 1)
            starts = _unpack(_INDEX_VECTORS[rows.ArraySegmentsType()], rows.ArraySegments()).ValuesAsNumpy()
            columns = _unpack(_INDEX_VECTORS[rows.ArrayIndicesType()], rows.ArrayIndices()).ValuesAsNumpy()
            dense = np.zeros((len(starts) - 1, shape[-1]), values.dtype)
            dense[np.repeat(np.arange(len(dense)), np.diff(starts)), columns] = values
            values = dense
        return values.reshape(shape)


class _Function(nn.Module):
    def __init__(self, function: Callable[..., Tensor]) -> None:
        super().__init__()
        self.forward = function


def _unpack(kind: Any, table: Any) -> Any:
    value = kind()
    value.Init(table.Bytes, table.Pos)
    return value


def _layer(file: _File, operator: Any) -> nn.Module:
    shape = file.shape(operator.Outputs(0))
    match file.kind(operator):
        case "CONV_2D" | "DEPTHWISE_CONV_2D":
            return _convolution(file, operator)
        case "ADD":
            activation = _ACTIVATIONS[_unpack(tflite.AddOptions, operator.BuiltinOptions()).FusedActivationFunction()]()
            return _Function(lambda a, b: activation(a + b))
        case "PAD":
            _, rows, columns, channels = np.asarray(file.constant(operator.Inputs(1))).tolist()
            return _Function(lambda x: functional.pad(x, columns + rows + channels))
        case "MAX_POOL_2D":
            return _Function(_halve)
        case "RESIZE_BILINEAR":
            return nn.Upsample((shape[1], shape[2]), mode="bilinear")
        case "DEPTH_TO_SPACE":
            return _Function(_depth_to_space)
        case "RESHAPE":
            return _Function(lambda x: x.permute(0, 2, 3, 1).reshape(-1, *shape[1:]))
        case "CONCATENATION":
            return _Function(lambda *parts: torch.cat(parts, 1))
        case "LOGISTIC":
            return nn.Sigmoid()
        case kind:
            raise NotImplementedError(kind)


def _halve(x: Tensor) -> Tensor:
    """2 x 2 max pooling, which OpenVINO would do in bf16 even in the part that is to stay exact."""
    _, channels, height, width = x.shape
    blocks = x.permute(0, 2, 3, 1).reshape(-1, 2, width // 2, 2, channels)  # A sixth axis would make it slow.
    return blocks.amax((1, 3)).reshape(-1, height // 2, width // 2, channels).permute(0, 3, 1, 2)


def _depth_to_space(x: Tensor) -> Tensor:
    batch, channels, height, width = x.shape
    blocks = x.reshape(batch, 2, 2, channels // 4, height, width)
    return blocks.permute(0, 3, 4, 1, 5, 2).reshape(batch, channels // 4, 2 * height, 2 * width)


def _convolution(file: _File, operator: Any) -> nn.Module:
    depthwise = file.kind(operator) == "DEPTHWISE_CONV_2D"
    options = _unpack(tflite.DepthwiseConv2DOptions if depthwise else tflite.Conv2DOptions, operator.BuiltinOptions())
    weight, bias = (torch.tensor(file.constant(operator.Inputs(i)), dtype=torch.float32) for i in (1, 2))
    weight = weight.permute(3, 0, 1, 2) if depthwise else weight.permute(0, 3, 1, 2)
    (_, side, _, channels), side_out = file.shape(operator.Inputs(0)), file.shape(operator.Outputs(0))[1]
    kernel, stride = weight.shape[-1], options.StrideH()
    # TensorFlow puts the odd pixel of padding after the map.
    before, odd = divmod(max(0, (side_out - 1) * stride + kernel - side), 2)
    convolution = nn.Conv2d(channels, len(bias), kernel, stride, before, groups=channels if depthwise else 1)
    convolution.load_state_dict({"weight": weight, "bias": bias})
    padding = nn.ZeroPad2d((0, 1, 0, 1)) if odd else nn.Identity()
    return nn.Sequential(padding, convolution, _ACTIVATIONS[options.FusedActivationFunction()]())
