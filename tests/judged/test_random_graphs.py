"""A short run of the fuzzer: ONNX Runtime judges `simplify` on random models."""

import re
import subprocess
import sys
from pathlib import Path

FUZZER = Path(__file__).resolve().parents[2] / "scripts" / "fuzz_simplify.py"


def test_random_models_keep_their_outputs(rewrite):
    command = [sys.executable, FUZZER, "--rewrite", rewrite.program, "--count", "100"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    passed, rules = map(int, re.search(r"(\d+) passed, 0 failed, (\d+) rules fired", done.stdout).groups())
    assert passed >= 80
    assert rules >= 30
