"""The rows that show whether time stays linear: each awkward graph at its full size and at a tenth of it."""

from collections.abc import Iterator
from pathlib import Path

import onnx

from . import judging
from .awkward_graphs import FEED, SHAPES
from .measuring import Job, measure
from .tables import Line, duration, verdict
from .workbench import OWN_RULES, Workbench

MOST_RATIO = 15  # Linear time gives 10, and quadratic 100.
JUDGED_SIZE = 100  # ONNX Runtime itself is not linear on these.


def awkward(name: str, bench: Workbench) -> Iterator[Line]:
    shape = SHAPES[name]
    shipped = shape.rules in ("arith", "simplify")
    flags: list[str | Path] = ["--rules", shape.rules] if shipped else ["--rules", OWN_RULES, "--enable", shape.rules]

    def source(size: int) -> Path:
        return bench.cached(f"{name}-{size}.onnx", lambda path: onnx.save(shape.model(size), path))

    def job(size: int) -> Job:
        made = bench.rewrite(source(size), *flags, name=str(size))
        made.timeout = 30
        return made

    judged = job(JUDGED_SIZE)
    measure([judged], 0)
    judging.require_same_outputs(source(JUDGED_SIZE), judged.result, [FEED])

    size = bench.size(shape.size)
    small, large = job(size // 10), job(size)
    measure([small, large], bench.seconds)
    for count, done in ((size // 10, small), (size, large)):
        judging.require_ops(done.result, shape.ops_after(count))
        constants = len(judging.graph_of(done.result).initializer)
        judging.require(shape.constants_after in (None, constants), f"{constants} constants are left")
    ratio = large.seconds / small.seconds
    yield Line(
        {
            "graph": f"{size:,} {shape.title}",
            "rules": f"`{shape.rules}`",
            "time": duration(large.seconds),
            "at a tenth of the size": duration(small.seconds),
            "ratio": f"**{ratio:.1f}**",
            f"at most {MOST_RATIO}": verdict(ratio <= MOST_RATIO),
        }
    )
