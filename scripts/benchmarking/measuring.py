"""Runs whole processes, for their time and their peak memory. It reads Linux's /proc."""

import os
import select
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

MOST_RUNS = 200
WATCH_INTERVAL = 0.001


class RunFailed(Exception):
    pass


@dataclass
class Job:
    """A command that writes into `folder`, which is emptied before each run, and the figures of its runs."""

    command: Sequence[str | Path]
    folder: Path
    timeout: float = 600
    seconds: float = float("inf")  # The best run's.
    spent: float = 0
    resident: int = 0  # Peak bytes in memory, with the pages of mapped files.
    heap: int = 0  # Peak bytes in memory that no file on disk backs.

    @property
    def result(self) -> Path:
        return self.folder / "result.onnx"

    def run(self, watch_memory: bool) -> float:
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(parents=True)
        with tempfile.TemporaryFile("w+") as errors:
            start = time.perf_counter()
            with subprocess.Popen(self.command, stdout=subprocess.DEVNULL, stderr=errors) as process:
                ended = self._wait(process.pid, start + self.timeout, watch_memory)
                seconds = time.perf_counter() - start
                if not ended:
                    process.kill()
                    raise RunFailed(f"no result in {self.timeout:.0f} s")
            if process.returncode != 0:
                errors.seek(0)
                raise RunFailed(f"exit code {process.returncode}: {errors.read()[-300:].strip()}")
        self.seconds = min(self.seconds, seconds)
        self.spent += seconds
        return seconds

    def _wait(self, pid: int, deadline: float, watch_memory: bool) -> bool:
        # Popen.wait with a timeout polls too coarsely to time a short run.
        with open(os.pidfd_open(pid)) as exited:
            while (left := deadline - time.perf_counter()) > 0:
                if watch_memory:
                    self._sample(pid)
                if select.select([exited], [], [], WATCH_INTERVAL if watch_memory else left)[0]:
                    return True
        return False

    def _sample(self, pid: int) -> None:
        # getrusage would not do: a child's ru_maxrss starts at the size of its parent.
        lines = (line.split() for line in Path(f"/proc/{pid}/status").read_text().splitlines())
        sizes = {words[0]: int(words[1]) * 1024 for words in lines if words[-1] == "kB"}
        self.resident = max(self.resident, sizes.get("VmHWM:", 0))
        self.heap = max(self.heap, sum(sizes.get(key, 0) for key in ("RssAnon:", "RssShmem:", "VmSwap:")))


def measure(jobs: Sequence[Job], seconds: float) -> None:
    """Runs each job at least once, and until it has run for `seconds`. The first run of each is watched for memory.

    The jobs take turns, so that a busy spell of the machine slows them alike.
    """
    for turn in range(MOST_RUNS):
        for job in jobs:
            if job.spent <= seconds:
                job.run(watch_memory=turn == 0)


def median_ratio(base: Job, other: Job, seconds: float) -> float:
    """The time of `other` over that of `base`, in the median turn.

    For a ratio near 1 the best runs would not do: one lucky run of either job decides it.
    """
    ratios: list[float] = []
    while not ratios or base.spent <= seconds:
        first = base.run(watch_memory=False)
        ratios.append(other.run(watch_memory=False) / first)
    return statistics.median(ratios)
