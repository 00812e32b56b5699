"""What every row of the benchmark works with: the programs, the cached inputs and a folder for results."""

import json
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .measuring import Job

OWN_RULES = Path(__file__).with_name("benchmark.rules")


@dataclass(frozen=True)
class Workbench:
    program: Path
    shared: Path
    inputs: Path
    scratch: Path
    peers: list[str]
    torch_python: Path
    seconds: float
    tiny: bool

    def size(self, full: int) -> int:
        return max(1, full // 500) if self.tiny else full

    def job(self, name: str, command: Callable[[Path], list[str | Path]]) -> Job:
        """`command` is given the path to write to."""
        job = Job([], self.scratch / name)
        job.command = command(job.result)
        return job

    def rewrite(self, source: Path, *flags: str | Path, name: str = "rewrite") -> Job:
        return self.job(name, lambda target: [self.program, *flags, source, "-o", target])

    def cached(self, name: str, make: Callable[[Path], object]) -> Path:
        """The input of that name. A mark beside it tells a whole one from one that was interrupted."""
        path, mark = self.inputs / name, self.inputs / f"{name}.made"
        if not (mark.exists() and path.exists()):
            print(f"making {path}", file=sys.stderr)
            make(path)
            mark.touch()
        return path

    def scale_model(self, kind: str, size: int) -> tuple[Path, dict[str, int]]:
        """A model of `make_scale.py`, and the ops that `arith` must leave of it."""

        def make(path: Path) -> None:
            with path.with_suffix(".json").open("w") as report:
                command = [sys.executable, str(self.shared / "tools" / "make_scale.py"), kind, str(size), str(path)]
                subprocess.run(command, stdout=report, check=True)

        model = self.cached(f"{kind}-{size}.onnx", make)
        return model, json.loads(model.with_suffix(".json").read_text())["ops_after"]
