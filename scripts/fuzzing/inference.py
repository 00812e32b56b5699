"""What a new node gives, by the onnx package's inference and evaluator, and which nodes no judge could rule on."""

import math
from collections.abc import Sequence

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from fuzzing.values import F16, Array, DType, Invalid, Value, type_of

MOST_ELEMENTS = 6000
MOST_TRACKED_ELEMENTS = 16

MAGNIFYING = {
    *["ArgMax", "ArgMin", "Ceil", "Equal", "Floor", "Greater", "GreaterOrEqual", "Hardmax", "Less", "LessOrEqual"],
    *["QuantizeLinear", "Round", "Sign"],
}
CHOOSING = {
    *["Abs", "Cast", "CastLike", "Ceil", "Clip", "Concat", "ConstantOfShape", "Dropout", "Expand", "Flatten", "Floor"],
    *["Gather", "GatherND", "Identity", "Max", "MaxPool", "Min", "Neg", "Pad", "ReduceMax", "ReduceMin", "Relu"],
    *["Reshape", "Round", "ScatterND", "Sign", "Slice", "Split", "Squeeze", "Tile", "Transpose", "Unsqueeze", "Where"],
}
EXACT_ON_SMALL_NUMBERS = {"Add", "DequantizeLinear", "Mul", "Sub", "Sum"}
# ONNX Runtime gives some reductions of nothing the wrong shape, and leaves some products of nothing unwritten.
NEED_ELEMENTS = ("Reduce", "Arg", "Global", "MatMul", "Gemm")


def is_rounded(op: str, operands: Sequence[Value], result: Value) -> bool:
    """Raises if the last digit of an operand could decide the result."""
    reads_rounded = any(operand.is_rounded for operand in operands)
    is_float = result.dtype.kind == "f"
    if reads_rounded and (op in MAGNIFYING or (op.startswith("Cast") and not is_float)):
        raise Invalid
    is_exact = op in CHOOSING or (op in EXACT_ON_SMALL_NUMBERS and result.dtype != F16)
    return is_float and (reads_rounded or not is_exact)


def tracked_elements(node: onnx.NodeProto, operands: Sequence[Value], opset: int) -> list[Array] | None:
    """The results, if the operands' sizes and known elements decide them."""
    reads_shape = node.op_type in ("Shape", "Size")
    if not reads_shape and any(x.data is None for x in operands):
        return None
    feeds = {x.name: np.empty(x.shape) if reads_shape else x.data for x in operands}
    graph = helper.make_graph([node], "node", [], [onnx.ValueInfoProto(name=name) for name in node.output])
    try:
        with np.errstate(all="raise"):
            return [np.asarray(result) for result in ReferenceEvaluator(graph, opsets={"": opset}).run(None, feeds)]
    except Exception as error:
        raise Invalid from error


def infer(
    schema: onnx.defs.OpSchema, node: onnx.NodeProto, operands: Sequence[Value], opset: int
) -> list[tuple[DType, tuple[int, ...], Array | None]]:
    """The type, the shape and maybe the elements of each result."""
    if node.op_type.startswith(NEED_ELEMENTS) and any(0 in x.shape for x in operands[:2]):
        raise Invalid
    types = {x.name: type_of(x.dtype, x.shape) for x in operands}
    known = {
        x.name: numpy_helper.from_array(x.data)
        for x in operands
        if x.data is not None and (x.dtype.kind == "i" or node.op_type == "Resize")
    }
    try:
        inferred = onnx.shape_inference.infer_node_outputs(schema, node, types, known)
        tensors = [inferred[name].tensor_type for name in node.output]
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError, ValueError, KeyError) as error:
        raise Invalid from error
    results = []
    for tensor in tensors:
        shape = tuple(dim.dim_value if dim.HasField("dim_value") else -1 for dim in tensor.shape.dim)
        if not tensor.HasField("shape") or min(shape, default=0) < 0 or math.prod(shape) > MOST_ELEMENTS:
            raise Invalid
        results.append((helper.tensor_dtype_to_np_dtype(tensor.elem_type), shape))
    is_tracked = all(dtype.kind in "ib" and math.prod(shape) <= MOST_TRACKED_ELEMENTS for dtype, shape in results)
    data = tracked_elements(node, operands, opset) if is_tracked else None
    return [(dtype, shape, data[i].astype(dtype) if data else None) for i, (dtype, shape) in enumerate(results)]
