#!/usr/bin/env python3
"""Compares `rewrite --rules simplify` with other ONNX simplifiers: node counts, file sizes, outputs and run times.

A model NAME.onnx is fed every NAME.inputs*.npz beside it. Outputs are compared in ONNX Runtime with its own
optimisations off, and run times are measured on one thread, with them off and on. Random ops get a fixed seed.
"""

import argparse
import importlib.metadata
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarking.judging import TOLERANCE, Feed, feeds_of, op_counts, open_session, output_error, outputs_of
from benchmarking.peers import PEERS, peer_command
from benchmarking.tables import markdown_header, markdown_row


def run_peer(peer: str, model: Path, folder: Path) -> Path | None:
    target = folder / f"{model.parent.name}.{model.stem}.{model.stat().st_size}.{peer}.onnx"
    if not target.exists():
        subprocess.run(peer_command(peer, model, target), capture_output=True, check=False)
    return target if target.exists() else None


def time_ratio(original: Path, simplified: Path, feed: Feed, optimise: bool, seconds: float) -> float:
    """The median of the second model's processor time over the first's, in runs that take turns."""
    sessions = [open_session(path, optimise) for path in (original, simplified)]
    ratios: list[float] = []
    end = time.monotonic() + seconds
    while time.monotonic() < end or len(ratios) < 3:
        marks = [time.thread_time()]
        for session in sessions:
            session.run(None, feed)
            marks.append(time.thread_time())
        ratios.append((marks[2] - marks[1]) / (marks[1] - marks[0]))
    return statistics.median(ratios)


def compare(model: Path, arguments: argparse.Namespace, folder: Path) -> tuple[bool, float]:
    """Prints one row. Returns whether the outputs agree, and our node count over that of the best correct peer."""
    feeds = feeds_of(model)
    expected = outputs_of(model, feeds)
    target = folder / f"{model.stem}.rewritten.onnx"
    subprocess.run([arguments.rewrite, "--quiet", "--rules", "simplify", model, "-o", target], check=True)
    our_nodes, our_error = op_counts(target).total(), output_error(target, feeds, expected)

    best = op_counts(model).total()
    cells = [model.stem, str(best)]
    for peer in arguments.peers:
        path = run_peer(peer, model, folder)
        if path is None:
            cells.append("failed")
            continue
        nodes, error = op_counts(path).total(), output_error(path, feeds, expected)
        if error <= arguments.tolerance:
            best = min(best, nodes)
            cells.append(str(nodes))
        else:
            cells.append(f"{nodes} (error {error:.0e})")
    cells += [f"**{our_nodes}**", f"{our_error:.0e}" if our_error else "0"]
    cells.append(f"{target.stat().st_size / model.stat().st_size:.2f}")
    cells += [f"{time_ratio(model, target, feeds[0], optimise, arguments.seconds):.2f}" for optimise in (False, True)]
    print(markdown_row(cells), flush=True)
    return our_error <= arguments.tolerance, our_nodes / best


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--rewrite", default=Path(__file__).resolve().parents[1] / "build" / "rewrite")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument("--keep", type=Path, help="a folder for the results; those of peers are reused from it")
    parser.add_argument("--tolerance", type=float, default=TOLERANCE, help="the largest error of a correct result")
    parser.add_argument("--seconds", type=float, default=1, help="how long to time each pair of models")
    arguments = parser.parse_args()

    print(", ".join(f"{peer} {importlib.metadata.version(peer)}" for peer in arguments.peers), end="\n\n")
    header = ["model", "nodes", *arguments.peers, "rewrite", "error", "size", "time", "time, optimised"]
    print(markdown_header(header))
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        agree, ratios = zip(*(compare(model, arguments, folder) for model in arguments.models), strict=True)
    print(f"\nNodes against the best correct peer: {statistics.geometric_mean(ratios):.3f} in geometric mean.")
    return 0 if all(agree) and max(ratios) <= 1 else 1


if __name__ == "__main__":
    sys.exit(main())
