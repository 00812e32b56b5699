"""Takes one seed from the generator through the command to the judge."""

import json
import signal
import subprocess
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import onnx

from fuzzing.generator import random_sample
from fuzzing.judge import Fault, judge, load, runs_of

MOST_SECONDS = 120


@dataclass(frozen=True)
class Setup:
    rewrite: Path
    # Where a model stays if it fails.
    folder: Path
    # Rule files to run in place of those that a model is made for.
    rules: Sequence[str]
    # Whether `simplify` must also leave its own result alone.
    twice: bool


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)
    fired: Counter[str] = field(default_factory=Counter)
    faults: dict[int, str] = field(default_factory=dict)

    def add(self, other: "Tally") -> None:
        self.counts.update(other.counts)
        self.fired.update(other.fired)
        self.faults.update(other.faults)


def apply_rules(rewrite: Path, rules: Sequence[str], source: Path, target: Path) -> Counter[str]:
    """How often each rule fired."""
    command = [str(rewrite), *(f"--rules={name}" for name in rules), str(source), "-o", str(target), "--json"]
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=MOST_SECONDS)
    except subprocess.TimeoutExpired as error:
        raise Fault(f"no end after {MOST_SECONDS} s") from error
    if done.returncode != 0:
        raise Fault(f"exit code {done.returncode}: {done.stderr}")
    return +Counter(json.loads(done.stdout)["rules"])


def source_path(setup: Setup, seed: int) -> Path:
    """The file exists from when the judges have accepted the original until all its results have passed."""
    return setup.folder / f"{seed}.onnx"


def try_seed(setup: Setup, seed: int) -> Tally:
    tally, source, target = Tally(), source_path(setup, seed), setup.folder / f"{seed}.rewritten.onnx"
    source.unlink(missing_ok=True)
    # Some kernels of ONNX Runtime never return from an empty tensor. The alarm ends the process, as a crash would.
    signal.alarm(MOST_SECONDS // 4)
    sample, rule_lists = random_sample(seed)
    try:
        runs = runs_of(sample, load(sample.model), seed)
    except Exception:
        tally.counts["originals that the judges refuse"] += 1
        return tally
    onnx.save(sample.model, source)
    for rules in [setup.rules] if setup.rules else rule_lists:
        signal.alarm(3 * MOST_SECONDS)
        try:
            tally.fired += apply_rules(setup.rewrite, rules, source, target)
            runs = judge(sample, runs, onnx.load(target), tally.counts)
            if setup.twice and rules == ["simplify"] and (again := apply_rules(setup.rewrite, rules, target, target)):
                raise Fault(f"a second run fires {', '.join(again)}")
        except Fault as fault:
            return Tally(faults={seed: f"{' + '.join(rules)}: {' '.join(str(fault).split())}"})
        tally.counts[f"runs of {' + '.join(sorted(rules))}"] += 1
    source.unlink()
    target.unlink()
    if not runs:
        return tally
    tally.counts["passed"] += 1
    tally.counts["nodes"] += len(sample.model.graph.node)
    tally.counts["with symbolic axes"] += bool(sample.sizes)
    tally.counts["judged at two or more sizes"] += any(run.sizes != runs[0].sizes for run in runs)
    tally.counts["judged at a size of 0"] += any(0 in run.sizes.values() for run in runs)
    return tally
