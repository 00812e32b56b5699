"""The rows that show whether time stays linear: each awkward graph at its full size and at a tenth of it."""

from collections.abc import Iterator
from pathlib import Path

import onnx

from . import judging
from .awkward_graphs import SHAPES, Builder
from .measuring import Job, measure
from .tables import MB, Line, duration, megabytes, work_line
from .workbench import OWN_RULES, Workbench

JUDGED_SIZE = 100  # ONNX Runtime itself is not linear on these.


def awkward(name: str, bench: Workbench) -> Iterator[Line]:
    shape = SHAPES[name]
    shipped = shape.rules in ("arith", "simplify")
    flags: list[str | Path] = ["--rules", shape.rules] if shipped else ["--rules", OWN_RULES, "--enable", shape.rules]
    flags += [flag.format(folder=bench.scratch) for flag in shape.flags]

    def source(size: int) -> Path:
        return bench.cached(f"{name}-{size}.onnx", lambda path: onnx.save(shape.sample(size)[0], path))

    def job(size: int) -> Job:
        made = bench.rewrite(source(size), *flags, name=str(size))
        made.timeout = 30
        return made

    judged = job(JUDGED_SIZE)
    measure([judged], 0)
    judging.require_same_outputs(source(JUDGED_SIZE), judged.result, [shape.sample(JUDGED_SIZE)[1]])

    size = bench.size(shape.size)
    small, large = job(size // 10), job(size)
    # The large job needs several turns, as the first is slowed by watching its memory.
    measure([small, large], 4 * bench.seconds)
    for count, done in ((size // 10, small), (size, large)):
        judging.require_ops(done.result, shape.ops_after(count))
        constants = len(judging.graph_of(done.result).initializer)
        judging.require(shape.constants_after in (None, constants), f"{constants} constants are left")
    ratio = large.seconds / small.seconds
    yield Line(
        {
            "graph": f"{size:,} {shape.title}",
            "rules": f"`{' '.join([shape.rules, *shape.flags[:1]])}`",
            "time": duration(large.seconds),
            "at a tenth of the size": duration(small.seconds),
            "ratio": f"**{ratio:.1f}**",
        }
    )


def verify_memory(bench: Workbench) -> Iterator[Line]:
    """Were every value kept, the two runs of this chain would need 400 times the size of one."""
    steps, elements = 67, bench.size(4 * MB)

    def make(path: Path) -> None:
        b = Builder()
        value = b.input([elements])
        for op in ["Relu", "Neg", "Identity"] * steps:
            value = b.node(op, value)
        onnx.save(b.model([value]), path)

    job = bench.rewrite(bench.cached(f"large-values-{elements}.onnx", make), "--rules", "simplify", "--verify")
    measure([job], 0)
    judging.require_ops(job.result, {"Relu": steps, "Neg": steps})
    yield work_line(
        f"`--verify` on {3 * steps} values of {megabytes(4 * elements)}", f"**{megabytes(job.heap)}** of heap"
    )
