"""Neovim, set up by the very lines of docs/editors.md. REWRITE_NVIM names a version from 0.11 on."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent


@pytest.mark.skipif("REWRITE_NVIM" not in os.environ, reason="REWRITE_NVIM is not set")
def test_a_session(rewrite, tmp_path):
    (lines,) = re.findall(r"```lua\n(.*?)```", (HERE.parents[1] / "docs/editors.md").read_text(), re.S)
    (tmp_path / "init.lua").write_text(lines)
    folder = tmp_path / "my règles"
    folder.mkdir()
    (folder / "shared.rules").write_text("\ufeff# Doubles it.\ndef twice(x) = Add(x, x)\n")
    main = folder / "main.rules"
    main.write_bytes('\ufeffimport "shared.rules"\r\nrule `é😀`:Relux( x )=>twice(x)\r\n'.encode())

    homes = {f"XDG_{kind}_HOME": str(tmp_path) for kind in ("CONFIG", "DATA", "STATE", "CACHE")}
    done = subprocess.run(
        [os.environ["REWRITE_NVIM"], "--headless", "-u", "init.lua", main, "-S", HERE / "session.lua", "-c", "qall!"],
        cwd=tmp_path,
        env=os.environ | homes | {"PATH": f"{rewrite.program.parent}:{os.environ['PATH']}"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.stdout, done.stderr
    seen = json.loads(done.stdout)
    assert seen["marked"] == "Relux"
    assert main.read_bytes().decode() == '\ufeffimport "shared.rules"\r\nrule `é😀`: Relu(x) => twice(x)\r\n'
    assert {"def twice(x)", "Doubles it."} <= set(seen["hover"])
    assert {"twice", "x", "Conv", "rank"} <= set(seen["completions"])
    assert seen["definition"] == ["shared.rules", 2, "twice"]
