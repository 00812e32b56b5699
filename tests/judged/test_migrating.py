"""The rules of docs/migrating.md do what the onnxscript code beside them does, and the defaults differ as it says."""

import re
from pathlib import Path

import pytest

onnx = pytest.importorskip("onnx")
rewriter = pytest.importorskip("onnxscript.rewriter")

PAGE = (Path(__file__).resolve().parents[2] / "docs/migrating.md").read_text()
PAIRS = {
    name: (rules, code)
    for name, rules, code in re.findall(r"```rules\n# (\w+)\.rules\n(.*?)```.*?```python\n(.*?)```", PAGE, re.S)
}


def model_of(body):
    return onnx.parser.parse_model(
        f"""<ir_version: 8, opset_import: ["": 17]>
        g (float[1, 1, 4] p, float[1, 1, 4] q) => (float[1, 1, 4] y)
        <float[1, 1, 3] w = {{1, 2, 3}}, float[1] b = {{5}}, float k = {{2}}, float[4] ks = {{1, 2, 3, 4}},
         float near = {{2.000001}}> {{ {body} }}"""
    )


def term(model, name="y"):
    """What a value is computed from, with no name but the inputs'."""
    for tensor in model.graph.initializer:
        if tensor.name == name:
            return onnx.numpy_helper.to_array(tensor).tolist()
    for node in model.graph.node:
        if name in node.output:
            options = {option.name: onnx.helper.get_attribute_value(option) for option in node.attribute}
            return node.op_type, [term(model, value) for value in node.input], options
    return name


@pytest.fixture
def ours(rewrite, tmp_path):
    def run(rules, body):
        (tmp_path / "my.rules").write_text(rules)
        onnx.save(model_of(body), tmp_path / "in.onnx")
        rewrite("--rules", "my.rules", "in.onnx", "-o", "out.onnx", cwd=tmp_path)
        return term(onnx.load(tmp_path / "out.onnx"))

    return run


CONV = "Conv<pads=[1, 1]>"


@pytest.mark.parametrize(
    ("name", "body", "root"),
    [
        ("subtract", "n = Neg(q) y = Add(p, n)", "Sub"),
        ("subtract", "n = Neg(q) y = Add(n, p)", "Sub"),
        ("subtract", "n = Neg(q) m = Abs(n) y = Add(m, n)", "Add"),
        ("scale", f"c = {CONV}(p, w) y = Mul(c, k)", "Conv"),
        ("scale", f"c = {CONV}(p, w) y = Mul(k, c)", "Conv"),
        ("scale", f"c = {CONV}(p, w) y = Mul(c, ks)", "Mul"),
        ("scale", f"c = {CONV}(p, w) y = Mul(c, q)", "Mul"),
        ("scale", f"c = {CONV}(p, w, b) y = Mul(c, k)", "Mul"),
    ],
)
def test_both_give_the_same_graph(ours, name, body, root):
    rules, code = PAIRS[name]
    names = {}
    exec(code, names)
    theirs = term(rewriter.rewrite(model_of(body), names["rules"]))
    assert theirs[0] == root
    assert ours(rules, body) == theirs


@pytest.mark.parametrize(
    ("pattern", "target", "body", "who_fires"),
    [
        ("Elu(x)", lambda op, x: op.Elu(x), "y = Elu<alpha=3.0>(p)", "onnxscript"),
        ("Mul(x, 2)", lambda op, x: op.Mul(x, 2.0), "y = Mul(k, p)", "rewrite"),
        ("Mul(x, 2)", lambda op, x: op.Mul(x, 2.0), "y = Mul(p, near)", "onnxscript"),
        ("Exp(Neg(x))", lambda op, x: op.Exp(op.Neg(x)), "n = Neg(p) e = Exp(n) y = Add(e, n)", "rewrite"),
    ],
)
def test_the_defaults_differ(ours, pattern, target, body, who_fires):
    theirs = rewriter.rewrite(model_of(body), [rewriter.RewriteRule(target, lambda op, x: op.Abs(x))])
    results = {"rewrite": ours(f"rule r: {pattern} => Abs(x)", body), "onnxscript": term(theirs)}
    assert [tool for tool, result in results.items() if "Abs" in str(result)] == [who_fires]
