"""Tells whether a rewritten model is right, with onnx and ONNX Runtime alone."""

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import numpy_helper

Feed = dict[str, Any]
TOLERANCE = 1e-4


class WrongResult(Exception):
    pass


def require(holds: bool, complaint: str) -> None:
    if not holds:
        raise WrongResult(complaint)


def graph_of(path: Path) -> onnx.GraphProto:
    return onnx.load(path, load_external_data=False).graph


def all_nodes(graph: onnx.GraphProto) -> Iterator[onnx.NodeProto]:
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from all_nodes(attribute.g)


def op_counts(path: Path) -> Counter[str]:
    return Counter(node.op_type for node in all_nodes(graph_of(path)) if node.op_type != "Constant")


def require_ops(path: Path, expected: dict[str, int]) -> None:
    ops = dict(op_counts(path))
    require(ops == expected, f"the ops are {ops}, not {expected}")


def weights_of(path: Path) -> Iterator[tuple[str, Any]]:
    """One at a time, since external data may not fit in memory."""
    for tensor in graph_of(path).initializer:
        copy = onnx.TensorProto.FromString(tensor.SerializeToString())
        yield tensor.name, numpy_helper.to_array(copy, str(path.parent))


def feeds_of(model: Path) -> list[Feed]:
    feeds = [dict(np.load(path)) for path in sorted(model.parent.glob(f"{model.stem}.inputs*.npz"))]
    if not feeds:
        sys.exit(f"{model}: there is no {model.stem}.inputs.npz beside it")
    return feeds


def open_session(path: Path, optimise: bool) -> Any:
    """On one thread, and with a fixed seed for random ops."""
    source: Path | bytes = path
    if any(op.startswith("Random") for op in op_counts(path)):
        model = onnx.load(path)
        for node in all_nodes(model.graph):
            if node.op_type.startswith("Random") and all(attribute.name != "seed" for attribute in node.attribute):
                node.attribute.append(onnx.helper.make_attribute("seed", 1.0))
        source = model.SerializeToString()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    if not optimise:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(source, options)


def outputs_of(path: Path, feeds: list[Feed]) -> list[Any]:
    session = open_session(path, optimise=False)
    return [output for feed in feeds for output in session.run(None, feed)]


def relative_error(actual: Any, expected: Any) -> float:
    """The largest difference, as a share of the largest magnitude."""
    if actual.shape != expected.shape or actual.dtype != expected.dtype:
        return np.inf
    if np.array_equal(actual, expected, equal_nan=True):
        return 0.0
    return float(np.abs(actual.astype(np.float64) - expected).max() / np.abs(expected).max())


def output_error(path: Path, feeds: list[Feed], expected: list[Any]) -> float:
    try:
        return float(np.max([relative_error(*pair) for pair in zip(outputs_of(path, feeds), expected, strict=True)]))
    except Exception as failure:  # ONNX Runtime's errors share no narrower base.
        print(f"{path}: {failure}", file=sys.stderr)
        return np.inf


def require_close(error: float) -> None:
    require(error <= TOLERANCE, f"the outputs differ by {error:.0e} of their size")


def require_same_outputs(source: Path, result: Path, feeds: list[Feed]) -> None:
    require_close(output_error(result, feeds, outputs_of(source, feeds)))
