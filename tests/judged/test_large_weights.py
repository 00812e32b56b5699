"""Weights that are large enough to be computed block by block come out as NumPy computes them."""

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

RANDOM = np.random.default_rng(0)
W = RANDOM.standard_normal((701, 403), np.float32)
ROW, COLUMN = W[0].copy(), W[:, :1].copy()
W3 = W[:700].reshape(100, 7, 403)


def save(path, nodes, weights):
    outputs = [helper.make_empty_tensor_value_info(node.output[0]) for node in nodes]
    tensors = [numpy_helper.from_array(array, name) for name, array in weights.items()]
    x = helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, None)
    graph = helper.make_graph(nodes, "g", [x], outputs, tensors)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path)


def rewritten(rewrite, folder, expression, w=W, condition="true"):
    save(folder / "in.onnx", [helper.make_node("Sum", ["x", "w", "r", "c"], ["y"])], {"w": w, "r": ROW, "c": COLUMN})
    rule = f"rule weigh: Sum(x, w, _r, _c) where {condition} => Add(x, {expression})"
    (folder / "w.rules").write_text(f"dialect onnx\n{rule}\n")
    rewrite("--rules", folder / "w.rules", folder / "in.onnx", "-o", folder / "out.onnx")
    graph = onnx.load(folder / "out.onnx").graph
    return next(numpy_helper.to_array(tensor) for tensor in graph.initializer if tensor.name == graph.node[0].input[1])


CASES = {
    "w * 0.3": W * np.float32(0.3),
    "2 - w": 2 - W,
    "w * _r + _c": W * ROW + COLUMN,
    "_c / w": COLUMN / W,
    "w * w": W * W,
    "transpose(w)": W.T,
    "transpose(w * _c)": (W * COLUMN).T,
    "transpose(w) * reshape(_r, [-1, 1])": (W * ROW).T,
    "reshape(transpose(w), [701, 403]) * _c": W.T.reshape(701, 403) * COLUMN,
    "concat([w * 2, _c, w], 1)": np.concatenate([W * 2, COLUMN, W], 1),
    "concat([w, reshape(_r, [1, -1]), w * 2], 0)": np.concatenate([W, ROW[None], W * 2]),
    "w[3:650]": W[3:650],
    "transpose(reshape(w[:700], [100, 7, 403]), [2, 0, 1])": W3.transpose(2, 0, 1),
    "cast(cast(w, f16) * 3, f32)": (W.astype(np.float16) * 3).astype(np.float32),
    "w * full([2, 1, 1], 2.0)": np.stack([W * 2] * 2),
    "w + max(w) + min(w)": W + W.max() + W.min(),
}


@pytest.mark.parametrize("expression", CASES)
def test_computed_weight(rewrite, tmp_path, expression):
    np.testing.assert_array_equal(rewritten(rewrite, tmp_path, expression), CASES[expression], strict=True)


def test_an_overflow_in_the_last_block_is_seen(rewrite, tmp_path):
    w = W.copy()
    w[-1, -1] = 3e38
    np.testing.assert_array_equal(rewritten(rewrite, tmp_path, "w * 2", w, "is_finite(w * 2)"), w)


def test_weights_with_the_same_ends_merge_only_if_equal(rewrite, tmp_path):
    weights = {f"w{i}": np.zeros(5000, np.float32) for i in range(20)}
    for i, array in enumerate(weights.values()):
        array[2500] = i % 10 + 1
    save(tmp_path / "in.onnx", [helper.make_node("Sum", ["x", *weights], ["y"])], weights)
    (tmp_path / "m.rules").write_text("native merge_duplicates\n")
    rewrite("--rules", tmp_path / "m.rules", tmp_path / "in.onnx", "-o", tmp_path / "out.onnx")
    assert onnx.load(tmp_path / "out.onnx").graph.node[0].input[1:] == [f"w{i % 10}" for i in range(20)]


def test_many_nodes_that_differ_in_one_number_merge_only_if_equal(rewrite, tmp_path):
    slopes = [{"alpha": i / 8} for i in range(10)] * 2 + [{"alpha": 0.01}, {}]
    nodes = [helper.make_node("LeakyRelu", ["x"], [f"y{i}"], **slope) for i, slope in enumerate(slopes)]
    save(tmp_path / "in.onnx", nodes, {})
    (tmp_path / "m.rules").write_text("native merge_duplicates\n")
    rewrite("--rules", tmp_path / "m.rules", tmp_path / "in.onnx", "-o", tmp_path / "out.onnx")
    assert [node.op_type for node in onnx.load(tmp_path / "out.onnx").graph.node].count("LeakyRelu") == 11
