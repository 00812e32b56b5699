"""ONNX files in and out of the command, judged by onnx's checker and ONNX Runtime."""

import re
import resource
import signal
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import onnxruntime
import pytest
from onnx import helper, numpy_helper

RULES = """dialect onnx
rule negate: Mul(x, -1) => Neg(x)
rule pass_through: Identity(x) => x
rule merge_scales {
  match { y = Mul(Mul(x, a: const), b: const) }
  replace { y = Mul(x, a * b) }
}
"""
WIDTH = 600
X = np.linspace(-1, 1, WIDTH, dtype=np.float32)


@pytest.fixture
def run(rewrite, tmp_path_factory):
    rules = tmp_path_factory.mktemp("rules") / "small.rules"
    rules.write_text(RULES)
    return lambda *arguments, **options: rewrite("--rules", rules, *arguments, **options)


def parse(nodes, functions="", ir=8, opset=17):
    imports = f'"" : {opset}' + (', "local" : 1' if functions else "")
    graph = f"g (float[{WIDTH}] x) => (float[{WIDTH}] y) {nodes}"
    return onnx.parser.parse_model(f"<ir_version: {ir}, opset_import: [{imports}]> {graph} {functions}")


def scales(**versions):
    """Two scales to merge, and a bias that stays."""
    model = parse("{ s = Mul(x, a) t = Mul(s, b) y = Add(t, c) }", **versions)
    model.graph.initializer.extend(numpy_helper.from_array(X + shift, name) for shift, name in enumerate("abc"))
    return model


def save(model, path, **options):
    onnx.save(model, path, **options)
    return path


def save_external(folder):
    folder.mkdir(exist_ok=True)
    return save(scales(), folder / "m.onnx", save_as_external_data=True, location="weights.bin")


def outputs(path):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(path, options).run(None, {"x": X})


def rewrite_and_judge(run, source, target):
    expected = outputs(source)
    run(source, "-o", target)
    onnx.checker.check_model(target, full_check=True)
    np.testing.assert_allclose(outputs(target), expected, rtol=1e-5, atol=1e-6)
    return onnx.load(target, load_external_data=False)


def ops(graph):
    return [node.op_type for node in graph.node]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def external(location):
    model = scales()
    onnx.external_data_helper.set_external_data(model.graph.initializer[0], location)
    model.graph.initializer[0].ClearField("raw_data")
    return model.SerializeToString()


def resized():
    model = scales()
    model.graph.initializer[1].dims[0] += 1
    return model.SerializeToString()


BAD_FILES = {
    "is empty": b"",
    "truncated": scales().SerializeToString()[:-200],
    "not an ONNX, TensorFlow or MXNet model": bytes(range(256)),
    "Git LFS pointer": b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n",
    "a single tensor": numpy_helper.from_array(np.arange(3), "t").SerializeToString(),
    ".onnxtxt": onnx.printer.to_text(parse("{ y = Neg(x) }")).encode(),
    "nothing defines `ghost`": parse("{ y = Add(x, ghost) }").SerializeToString(),
    "`y` is defined twice": parse("{ y = Neg(x) y = Abs(x) }").SerializeToString(),
    "cycle": parse("{ t = Neg(y) y = Abs(t) }").SerializeToString(),
    "`gone.bin` is missing": external("gone.bin"),
    "outside the model's folder": external("../weights.bin"),
    "the initializer `b`": resized(),
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_bad_input_is_named_and_leaves_nothing(run, tmp_path, cause):
    (tmp_path / "m.onnx").write_bytes(BAD_FILES[cause])
    error = run("m.onnx", code=2, cwd=tmp_path).stderr
    assert "m.onnx" in error and cause in error
    assert contents(tmp_path) == {tmp_path / "m.onnx": BAD_FILES[cause]}


def test_a_missing_file_is_named(run, tmp_path):
    assert "No such file" in run(tmp_path / "m.onnx", code=2).stderr


@pytest.mark.parametrize("output", ["no/such/folder.onnx", "m.onnx/below_a_file.onnx", ".", "weights.bin"])
def test_an_output_that_cannot_be_written_changes_nothing(run, tmp_path, output):
    save_external(tmp_path)
    before = contents(tmp_path)
    assert "cannot write" in run("m.onnx", "-o", output, code=2, cwd=tmp_path).stderr
    assert contents(tmp_path) == before


def test_running_out_of_room_keeps_the_input(run, tmp_path):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    model = save(scales(), tmp_path / "m.onnx")
    before = contents(tmp_path)
    assert "cannot write" in run(model, "-o", model, code=2, preexec_fn=limit_file_size).stderr
    assert contents(tmp_path) == before


def test_the_output_may_be_the_input(run, tmp_path):
    for model in save(scales(), tmp_path / "inline.onnx"), save_external(tmp_path):
        assert ops(rewrite_and_judge(run, model, model).graph) == ["Mul", "Add"]


@pytest.mark.parametrize("occupied", [False, True])
def test_external_data_goes_along_and_overwrites_nothing(run, tmp_path, occupied):
    source = save_external(tmp_path / "in")
    (tmp_path / "out").mkdir()
    if occupied:
        (tmp_path / "out/weights.bin").write_bytes(b"another model's")
    before = contents(tmp_path)
    result = rewrite_and_judge(run, source, tmp_path / "out/m.onnx")
    assert [tensor.data_location for tensor in result.graph.initializer] == [onnx.TensorProto.EXTERNAL] * 2
    assert before.items() <= contents(tmp_path).items()


def test_ir_3_lists_exactly_its_initializers(run, tmp_path):
    model = scales(ir=3, opset=8)
    model.graph.input.extend(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [WIDTH]) for name in "abc")
    result = rewrite_and_judge(run, save(model, tmp_path / "m.onnx"), tmp_path / "out.onnx")
    assert result.ir_version == 3 and ops(result.graph) == ["Mul", "Add"]
    assert [value.name for value in result.graph.input] == ["x", *(tensor.name for tensor in result.graph.initializer)]


@pytest.mark.parametrize(("depth", "ir_version"), [(1, 3), (2, 4)])
def test_ir_3_takes_a_new_constant_in_a_body(run, tmp_path, depth, ir_version):
    nodes = f"s = Mul(x, a) y{depth} = Mul(s, b)"
    for i in reversed(range(depth)):
        nodes = f"""{f"y{i}" if i else "y"} = If(go) <
            then_branch = t () => (float[{WIDTH}] y{i + 1}) {{ {nodes} }},
            else_branch = e () => (float[{WIDTH}] n{i}) {{ n{i} = Neg(x) }}>"""
    model = parse(f"{{ {nodes} }}", ir=3, opset=8)
    for name, value in {"a": X, "b": X + 1, "go": np.array(True)}.items():
        tensor = numpy_helper.from_array(value, name)
        model.graph.initializer.append(tensor)
        model.graph.input.append(helper.make_tensor_value_info(name, tensor.data_type, value.shape))
    result = rewrite_and_judge(run, save(model, tmp_path / "m.onnx"), tmp_path / "out.onnx")
    assert result.ir_version == ir_version and str(result).count('"Mul"') == 1


def test_a_scan_runs_without_the_reshape_that_told_its_rank(rewrite, tmp_path):
    model = parse(f"""<int64 n = {{1}}, bool go = {{1}}, int64[1] sizes = {{{WIDTH}}}> {{
        twice = Loop(n, go, x) <body = b (int64 i, bool c, float[] v) => (bool more, float[] w) {{
            more = And(c, c)
            w = Add(v, v)
        }}>
        rows = Reshape(twice, sizes)
        y = Scan(rows) <num_scan_inputs = 1, body = s (float[] row) => (float[] negated) {{ negated = Neg(row) }}>
    }}""")
    source, target = save(model, tmp_path / "m.onnx"), tmp_path / "out.onnx"
    result = rewrite_and_judge(lambda *arguments: rewrite("--rules", "simplify", *arguments), source, target)
    assert "Reshape" not in ops(result.graph)


def test_unsorted_nodes_and_repeated_names_are_ordinary(run, tmp_path):
    model = parse("<float m = {-1}> { [n] y = Abs(t) [n] t = Mul(x, m) }")
    run(save(model, tmp_path / "m.onnx"))
    assert ops(onnx.load(tmp_path / "m.rewritten.onnx").graph) == ["Neg", "Abs"]


def test_a_body_input_does_not_capture_an_outer_value(run, tmp_path):
    model = parse(f"""<int64 n = {{3}}, bool go = {{1}}> {{
        copy = Identity(x)
        start = Abs(x)
        y = Loop(n, go, start) <body = b (int64 i, bool c, float[{WIDTH}] x) => (bool more, float[{WIDTH}] sum) {{
            more = And(c, c)
            sum = Add(x, copy)
        }}>
    }}""")
    result = rewrite_and_judge(run, save(model, tmp_path / "m.onnx"), tmp_path / "out.onnx")
    assert ops(result.graph) == ["Abs", "Loop"]


def test_a_function_gets_constant_nodes(run, tmp_path):
    function = """<domain: "local", opset_import: ["" : 17]> F <slope> (p) => (q) {
        a = Constant <value_float = 2.0> ()
        b = Constant <value_float = 3.0> ()
        r = Cast <to = 1> (p)
        s = Mul(r, a)
        t = Mul(s, b)
        q = LeakyRelu <alpha: float = @slope> (t)
    }"""
    model = parse("{ y = local.F <slope = 0.5> (x) }", function)
    result = rewrite_and_judge(run, save(model, tmp_path / "m.onnx"), tmp_path / "out.onnx")
    assert ops(result.functions[0]) == ["Cast", "Constant", "Mul", "LeakyRelu"]


def test_text_as_an_editor_saves_it_gives_the_same_model(run, tmp_path):
    text = save(scales(), tmp_path / "m.pbtxt", format="textproto").read_bytes()
    (tmp_path / "saved.pb").write_bytes(b"\xef\xbb\xbf# caf\xc3\xa9\r\n" + text.replace(b"\n", b"\r\n"))
    run(tmp_path / "saved.pb", "-o", tmp_path / "from_text.onnx")
    run(save(scales(), tmp_path / "m.onnx"), "-o", tmp_path / "from_binary.onnx")
    assert (tmp_path / "from_text.onnx").read_bytes() == (tmp_path / "from_binary.onnx").read_bytes()


def test_our_proto_has_every_field_of_onnx():
    ours = (Path(__file__).parents[2] / "importers/onnx/onnx.proto").read_text()
    declared = {(name, int(number)) for name, number in re.findall(r"(\w+) = (\d+)", ours)}
    seen, waiting = set(), [onnx.ModelProto.DESCRIPTOR]
    while waiting:
        message = waiting.pop()
        if message not in seen:
            seen.add(message)
            assert {(field.name, field.number) for field in message.fields} <= declared, message.name
            waiting += [field.message_type for field in message.fields if field.message_type]
    assert len(seen) > 20
