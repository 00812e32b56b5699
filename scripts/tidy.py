#!/usr/bin/env python3
"""Runs clang-tidy on what the build compiles, a unit at a time, unless it has passed with the same inputs."""

import argparse
import functools
import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DEFAULT_CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "rewrite" / "tidy"


@dataclass(frozen=True)
class Unit:
    """One run of the compiler: a source file, or the generated file that includes many."""

    file: Path
    sources: tuple[Path, ...]
    command: str


@functools.cache
def included_by(file: Path) -> list[Path]:
    """The project's files that this one includes. A generated header counts as the file that it is made from."""
    names = re.findall(r'^\s*(?:#\s*include|import)\s+"([^"]+)"', file.read_text(), re.MULTILINE)
    candidates = [folder / name.replace(".pb.h", ".proto") for name in names for folder in (file.parent, ROOT)]
    return [candidate.resolve() for candidate in candidates if candidate.is_file()]


def inputs_of(unit: Unit) -> list[Path]:
    found, pending = set(), list(unit.sources)
    while pending:
        if (file := pending.pop()) not in found:
            found.add(file)
            pending += included_by(file)
    return [*sorted(found), ROOT / ".clang-tidy"]


def fingerprint(unit: Unit, version: bytes) -> str:
    """The same wherever the checkout is."""
    digest = hashlib.sha256(version + unit.command.replace(str(ROOT), "").encode())
    for file in inputs_of(unit):
        digest.update(bytes(file.relative_to(ROOT)) + hashlib.sha256(file.read_bytes()).digest())
    return digest.hexdigest()


def units_in(build: Path) -> list[Unit]:
    """What the build compiles, less protobuf's generated code."""
    units = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file = Path(entry["file"]).resolve()
        if not file.name.endswith(".pb.cc"):
            sources = included_by(file) if file.is_relative_to(build.resolve()) else [file]
            units.append(Unit(file, tuple(sources), entry["command"]))
    return units


def passes(unit: Unit, build: Path, stamp: Path) -> bool:
    command = ["clang-tidy", "-p", str(build), "--quiet", f"--config-file={ROOT / '.clang-tidy'}", str(unit.file)]
    command.append("--extra-arg=-Wno-unused-command-line-argument")  # The build passes gcc a --param.
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode == 0:
        stamp.touch()
    else:
        print(done.stdout + done.stderr, flush=True)
    return done.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, default=[ROOT], help="files or folders; default: all")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="a folder that has been built")
    parser.add_argument("--cache", type=Path, default=DEFAULT_CACHE, help="default: %(default)s")
    parser.add_argument("--jobs", type=int, default=2, help="default: %(default)s")
    args = parser.parse_args()

    units = units_in(args.build)
    chosen: set[Unit] = set()
    for path in args.paths:
        below = {unit for unit in units if any(source.is_relative_to(path.resolve()) for source in unit.sources)}
        if not below:
            parser.error(f"{args.build} compiles nothing in {path}")
        chosen |= below

    # Later lines name the processor.
    version = subprocess.run(["clang-tidy", "--version"], capture_output=True, check=True).stdout.splitlines()[0]
    args.cache.mkdir(parents=True, exist_ok=True)
    stamps = {unit: args.cache / fingerprint(unit, version) for unit in chosen}
    stale = [unit for unit, stamp in stamps.items() if not stamp.exists()]
    with ThreadPoolExecutor(args.jobs) as pool:
        failures = list(pool.map(lambda unit: passes(unit, args.build, stamps[unit]), stale)).count(False)
    print(f"clang-tidy: {len(stale)} checked, {len(stamps) - len(stale)} unchanged, {failures} with findings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
