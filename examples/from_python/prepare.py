"""Rewrites a model in memory, and runs it before and after."""

from pathlib import Path

import graph_rewrite as gr
import numpy as np
import onnx
import onnxruntime

HERE = Path(__file__).parent

model = onnx.load(HERE.parent / "convnet.onnx")
result = gr.rewrite(model, rules=["simplify", HERE / "no_relu.rules"], verify=True)
print(result.counts)
for match in gr.find("Conv(x, w, *_, **_)", result.model):
    print(f"{match.node} has the weight {match.bindings['w']}")

feed = {"x": np.random.default_rng(0).standard_normal((1, 3, 8, 8), np.float32)}
before, after = (onnxruntime.InferenceSession(m.SerializeToString()).run(None, feed) for m in (model, result.model))
np.testing.assert_allclose(after, before, atol=1e-4)
print("ONNX Runtime agrees")
