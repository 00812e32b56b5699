"""The other ONNX simplifiers, with their default settings. Each runs in a process of its own."""

import sys
from pathlib import Path

PEERS = {
    "onnxslim": "import onnxslim; onnxslim.slim(source, target)",
    "onnxsim": "import onnx, onnxsim; onnx.save(onnxsim.simplify(source)[0], target)",
    "onnxscript": "import onnx, onnxscript.optimizer as o; onnx.save(o.optimize(onnx.load(source)), target)",
    "onnxruntime": "import onnxruntime as r; o = r.SessionOptions(); o.optimized_model_filepath = target;"
    " o.graph_optimization_level = r.GraphOptimizationLevel.ORT_ENABLE_BASIC; r.InferenceSession(source, o)",
}


def peer_command(peer: str, source: Path, target: Path) -> list[str | Path]:
    return [sys.executable, "-c", f"import sys; source, target = sys.argv[1:]; {PEERS[peer]}", source, target]
