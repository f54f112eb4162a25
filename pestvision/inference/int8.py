"""Rewrites an ONNX graph to compute in 8 bits. ONNX Runtime's own quantiser fails under a non-ASCII Windows path."""

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import helper, numpy_helper

LARGEST_WEIGHT = 64
"""Seven bits: at eight, processors without VNNI overflow while they add up."""

Weights = dict[str, onnx.TensorProto]


def quantise_products(graph: onnx.GraphProto) -> None:
    """Each product with a weight matrix becomes the integer pattern that ONNX Runtime fuses into one kernel.

    That kernel has one scale for all tokens. In a Transformer's narrowing layers a few tokens can be a hundred times
    as large as the rest, which would all round to zero, so there each token is first divided by its own largest value.
    """
    weights, nodes = {one.name: one for one in graph.initializer}, []
    for name, value in ("last_axis", np.array([-1], np.int64)), ("least_level", np.array(0.2, np.float32)):
        weights[name] = numpy_helper.from_array(value, name)
    for node in graph.node:
        if node.op_type != "MatMul" or node.input[1] not in weights:
            nodes.append(node)
            continue
        weight, name = numpy_helper.to_array(weights[node.input[1]]), node.output[0]
        scale = (np.abs(weight).max(0) / LARGEST_WEIGHT).clip(1e-12)
        parts = {"w": (weight / scale).round().astype(np.int8), "w_scale": scale, "w_zero": 0 * scale.astype(np.int8)}
        weights |= {f"{name}/{key}": numpy_helper.from_array(value, f"{name}/{key}") for key, value in parts.items()}
        x, x_scale, x_zero, w, w_scale, w_zero, whole, real, both = (
            f"{name}/{key}" for key in ("x", "x_scale", "x_zero", *parts, "whole", "real", "scales")
        )
        given, product = node.input[0], name
        if weight.shape[0] > weight.shape[1]:
            given, product = f"{name}/levelled", f"{name}/product"
            nodes += [
                helper.make_node("ReduceMax", [node.input[0], "last_axis"], [f"{name}/largest"]),
                helper.make_node("Max", [f"{name}/largest", "least_level"], [f"{name}/level"]),
                helper.make_node("Div", [node.input[0], f"{name}/level"], [given]),
            ]
        nodes += [
            helper.make_node("DynamicQuantizeLinear", [given], [x, x_scale, x_zero]),
            helper.make_node("MatMulInteger", [x, w, x_zero, w_zero], [whole]),
            helper.make_node("Cast", [whole], [real], to=onnx.TensorProto.FLOAT),
            helper.make_node("Mul", [x_scale, w_scale], [both]),
            helper.make_node("Mul", [real, both], [product]),
        ]
        if product != name:
            nodes.append(helper.make_node("Mul", [product, f"{name}/level"], [name]))
    _rewrite(graph, nodes, weights)


def quantise_convolutions(model: onnx.ModelProto, typical: NDArray[np.uint8]) -> None:
    """For a network that normalises RGBA bytes [1, H, W, 4] and convolves RGB. Its last layer stays in float32.

    Each feature map is given the range that it has on the `typical` picture, which must hold black and white.
    """
    graph = model.graph
    weights = {one.name: one for one in graph.initializer}
    first, *_, last = convolutions = [node for node in graph.node if node.op_type == "Conv"]
    rectified = {node.input[0] for node in graph.node if node.op_type == "Relu"}
    maps = [
        node.output[0]
        for node in graph.node
        if node.op_type in ("Conv", "Relu", "Add") and node.output[0] not in {*rectified, last.output[0]}
    ]
    ranges = _ranges(model, [first.input[0], *maps], typical)
    scales: dict[str, NDArray[np.float32]] = {}

    def stored(name: str, **values: NDArray) -> list[str]:
        weights.update({f"{name}/{key}": numpy_helper.from_array(one, f"{name}/{key}") for key, one in values.items()})
        return [f"{name}/{key}" for key in values]

    def levels(name: str) -> list[str]:
        low, high = ranges[name]
        scales[name] = np.array(max(high - low, 1e-6) / 255, np.float32)
        return stored(name, scale=scales[name], zero=np.array(np.rint(-low / scales[name]), np.uint8))

    # The bytes are the levels of the normalised picture already.
    nodes = [
        helper.make_node("Transpose", ["input"], ["planes"], perm=[0, 3, 1, 2]),
        helper.make_node("DequantizeLinear", ["planes", *levels(first.input[0])], [first.input[0]]),
    ]
    for node in graph.node[list(graph.node).index(first) :]:
        name = node.output[0]
        if node in convolutions and node != last:
            weight, bias = (numpy_helper.to_array(weights[one]) for one in node.input[1:])
            if node == first:  # A fourth channel that counts for nothing opens a kernel five times as fast.
                weight = np.pad(weight, [(0, 0), (0, 1), (0, 0), (0, 0)])
            scale = (np.abs(weight).max((1, 2, 3)) / LARGEST_WEIGHT).clip(1e-5)
            both = scale * scales[node.input[0]]
            whole = np.rint(weight / scale[:, None, None, None]).astype(np.int8), np.rint(bias / both).astype(np.int32)
            for place, (values, step) in enumerate(zip(whole, (scale, both), strict=True), 1):
                own = node.input[place] = f"{name}/{place}"
                parts = stored(own, values=values, scale=step, zero=np.zeros(len(step), values.dtype))
                nodes.append(helper.make_node("DequantizeLinear", parts, [own], axis=0))
        nodes.append(node)
        if node.op_type == "Resize":
            ranges[name] = ranges[node.input[0]]
        if name in ranges:
            node.output[0] = f"{name}/float"
            nodes += [
                helper.make_node("QuantizeLinear", [f"{name}/float", *levels(name)], [f"{name}/levels"]),
                helper.make_node("DequantizeLinear", [f"{name}/levels", *levels(name)], [name]),
            ]
    _rewrite(graph, nodes, weights)


def _ranges(model: onnx.ModelProto, names: list[str], picture: NDArray[np.uint8]) -> dict[str, tuple[float, float]]:
    probe = onnx.ModelProto()
    probe.CopyFrom(model)
    probe.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    session = onnxruntime.InferenceSession(probe.SerializeToString(), providers=["CPUExecutionProvider"])
    values = session.run(names, {"input": picture})
    return {name: (min(0, float(one.min())), float(one.max())) for name, one in zip(names, values, strict=True)}


def _rewrite(graph: onnx.GraphProto, nodes: list[onnx.NodeProto], weights: Weights) -> None:
    used = {name for node in nodes for name in node.input}
    kept = [weight for name, weight in weights.items() if name in used]
    graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, graph.output, kept))
