"""Exports a module to ONNX, in memory: the libraries' own file handling fails under a non-ASCII Windows path."""

import io
import warnings
from collections.abc import Sequence

import onnx
import torch
from torch import Tensor, nn


def exported(module: nn.Module, example: Tensor, free_axes: Sequence[int]) -> onnx.ModelProto:
    stream, axes = io.BytesIO(), {"input": list(free_axes)}
    with warnings.catch_warnings(action="ignore"), torch.no_grad(), torch.autocast("cpu", enabled=False):
        module(example)  # Fills whatever the module keeps for this size, so that it is exported as a constant.
        torch.onnx.export(
            module,
            (example,),
            stream,  # type: ignore[arg-type]
            input_names=["input"],
            dynamic_axes=axes,
            opset_version=20,
            dynamo=False,
        )
    return onnx.load_from_string(stream.getvalue())
